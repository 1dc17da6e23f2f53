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

/**
 * Loads a connector when it is first needed, and keeps it for the life of the process. Its class
 * loader sees none of Spark's libraries, so their versions cannot clash.
 */
public final class Connectors {
  private static final Map<Path, ClassLoader> LOADERS = new ConcurrentHashMap<>();
  private static final List<String> SHARED =
      List.of(LogReader.class.getPackageName() + ".", "org.slf4j.");

  private Connectors() {}

  /**
   * The folder of its jars: in {@code plugins/} beside the pipeline, or where the build put them.
   */
  public static Optional<Path> find(String name, Path pipelineFolder) {
    Path own = Path.of(Plugins.placeOf(new Connectors()).file());
    return Stream.of(
            pipelineFolder.resolve("plugins").resolve(name),
            own.resolve("../../../connectors/%1$s/target/%1$s".formatted(name)).normalize())
        .filter(Files::isDirectory)
        .findFirst();
  }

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
    try (Stream<Path> files = Files.list(folder)) {
      return new URLClassLoader(
          files
              .filter(file -> file.toString().endsWith(".jar"))
              .sorted()
              .map(Plugins::url)
              .toArray(URL[]::new),
          shared);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
