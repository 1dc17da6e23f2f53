package dev.weft.lake;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** What a folder holds under names of one form. */
final class Listing {
  private Listing() {}

  /** In the order of the names. A folder that does not exist holds nothing. */
  static List<FileStatus> of(Path folder, String pattern, Configuration hadoop) throws IOException {
    try {
      return Arrays.stream(folder.getFileSystem(hadoop).listStatus(folder))
          .filter(file -> file.getPath().getName().matches(pattern))
          .sorted()
          .toList();
    } catch (FileNotFoundException e) {
      return List.of();
    }
  }

  static List<Path> paths(Path folder, String pattern, Configuration hadoop) {
    try {
      return of(folder, pattern, hadoop).stream().map(FileStatus::getPath).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
