package dev.weft.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.testing.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsConstants;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("quick")
class LocalFilesTest {
  private static final int SHARED_WITH_GROUP = 02775;

  @ParameterizedTest
  @ValueSource(strings = {"022", "007"})
  void filesAndTheirRightsAreThoseOfHadoopsOwnDisk(String umask, @TempDir java.nio.file.Path folder)
      throws IOException {
    Configuration weft = SharedSpark.SESSION.sessionState().newHadoopConf();
    try (FileSystem files = FileSystem.newInstance(FsConstants.LOCAL_FS_URI, weft)) {
      assertThat(files).isInstanceOf(LocalFiles.class);
    }
    assertThat(FileContext.getLocalFSFileContext(weft).getDefaultFileSystem())
        .isInstanceOf(LocalFiles.ForFileContext.class);

    assertThat(modesAfterWriting(weft, umask, folder.resolve("weft 12:30")))
        .containsKeys("table/renamed", "table/.renamed.crc")
        .isEqualTo(modesAfterWriting(new Configuration(), umask, folder.resolve("hadoop 12:30")));
  }

  private static Map<String, Object> modesAfterWriting(
      Configuration hadoop, String umask, java.nio.file.Path lake) throws IOException {
    Files.setAttribute(Files.createDirectory(lake), "unix:mode", SHARED_WITH_GROUP);
    hadoop.set("fs.permissions.umask-mode", umask);
    Path table = new Path(lake.resolve("table").toString());
    try (FileSystem files = FileSystem.newInstance(FsConstants.LOCAL_FS_URI, hadoop)) {
      files.create(new Path(table, "draft")).close();
      files.create(new Path(table, "taken")).close();
    }
    FileContext context = FileContext.getLocalFSFileContext(hadoop);
    assertThatThrownBy(
            () ->
                context.rename(
                    new Path(table, "draft"), new Path(table, "taken"), Options.Rename.NONE))
        .isInstanceOf(FileAlreadyExistsException.class);
    context.rename(new Path(table, "draft"), new Path(table, "renamed"), Options.Rename.OVERWRITE);

    Map<String, Object> modes = new TreeMap<>();
    try (Stream<java.nio.file.Path> all = Files.walk(lake)) {
      for (java.nio.file.Path file : all.toList()) {
        modes.put(lake.relativize(file).toString(), Files.getAttribute(file, "unix:mode"));
      }
    }
    return modes;
  }
}
