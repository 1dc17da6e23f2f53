package dev.weft.plugin;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/** Hashes of what files and folders hold. Unlike their times, these survive a deployment. */
public final class Contents {
  private Contents() {}

  public static Map<Path, String> of(Collection<Path> paths) {
    Map<Path, String> hashes = new HashMap<>();
    paths.forEach(path -> hashes.put(path, of(path)));
    return hashes;
  }

  /** Whether a path must be readable is for its reader to say. */
  static String of(Path path) {
    try (Stream<Path> tree = Files.walk(path, FileVisitOption.FOLLOW_LINKS)) {
      Map<Path, String> hashes = new TreeMap<>();
      for (Path file : tree.filter(Files::isRegularFile).toList()) {
        try (InputStream bytes = Files.newInputStream(file)) {
          hashes.put(path.relativize(file), DigestUtils.sha256Hex(bytes));
        }
      }
      return DigestUtils.sha256Hex(hashes.toString());
    } catch (IOException | UncheckedIOException e) {
      return e.getClass().getName();
    }
  }
}
