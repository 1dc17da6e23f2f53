package dev.weft.spark;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFs;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FsConstants;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Hadoop's local disk, without the processes that Hadoop starts where it lacks its native library:
 * two of {@code chmod} for each new file, and eight of {@code readlink} for each commit.
 */
public final class LocalFiles extends LocalFileSystem {
  public LocalFiles() {
    super(new Unchecked());
  }

  /** The same behind Hadoop's other interface, through which Delta writes a version's checksum. */
  public static final class ForFileContext extends ChecksumFs {
    public ForFileContext(URI root, Configuration hadoop) throws IOException, URISyntaxException {
      super(
          new DelegateToFileSystem(
              FsConstants.LOCAL_FS_URI, new Unchecked(), hadoop, root.getScheme(), false) {
            /** HDFS's rule would refuse a folder with a colon. */
            @Override
            public boolean isValidName(String name) {
              return true;
            }
          });
    }
  }

  /** Without checksum files. */
  private static final class Unchecked extends RawLocalFileSystem {
    /** Only {@code chmod} lets a folder keep the set-group-ID bit that it has inherited. */
    @Override
    public void setPermission(Path path, FsPermission permission) throws IOException {
      File file = pathToFile(path);
      if (file.isDirectory() || permission.getStickyBit()) {
        super.setPermission(path, permission);
      } else {
        Files.setPosixFilePermissions(
            file.toPath(), PosixFilePermissions.fromString(permission.toString()));
      }
    }

    @Override
    public FileStatus getFileLinkStatus(Path path) throws IOException {
      return Files.isSymbolicLink(pathToFile(path).toPath())
          ? super.getFileLinkStatus(path)
          : getFileStatus(path);
    }
  }
}
