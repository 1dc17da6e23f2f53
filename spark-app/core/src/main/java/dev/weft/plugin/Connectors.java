package dev.weft.plugin;

import dev.weft.api.connector.LogReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Finds the jars of a connector, which only a pipeline that needs it loads. */
public final class Connectors {
  private static final Map<Path, ClassLoader> LOADERS = new ConcurrentHashMap<>();
  private static final List<String> SHARED =
      List.of(LogReader.class.getPackageName() + ".", "org.slf4j.");

  private Connectors() {}

  /**
   * The folder of its jars: in {@code plugins/} beside the pipeline, or where the archive or the
   * build has them.
   */
  public static Optional<Path> find(String name, Path pipelineFolder) {
    Path own = Path.of(Plugins.placeOf(new Connectors()).file());
    return Stream.of(
            pipelineFolder.resolve("plugins").resolve(name),
            own.resolveSibling("connectors").resolve(name),
            own.resolve("../../../connectors/%1$s/target/%1$s".formatted(name)).normalize())
        .filter(Files::isDirectory)
        .findFirst();
  }

  /**
   * Is kept for the life of the process, and sees none of Spark's libraries, so that none clash.
   */
  public static ClassLoader loaderOf(Path folder) {
    return LOADERS.computeIfAbsent(folder, Connectors::isolate);
  }

  private static ClassLoader isolate(Path folder) {
    ClassLoader shared =
        new ClassLoader(ClassLoader.getPlatformClassLoader()) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            return SHARED.stream().anyMatch(name::startsWith)
                ? Connectors.class.getClassLoader().loadClass(name)
                : super.findClass(name);
          }
        };
    return new URLClassLoader(
        jarsIn(folder).stream().map(Plugins::url).toArray(URL[]::new), shared);
  }

  public static List<Path> jarsIn(Path folder) {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static String missing(String name) {
    return "needs Weft's connector \"%1$s\".\nCopy the archive's folder lib/connectors/%1$s into plugins/."
        .formatted(name);
  }
}
