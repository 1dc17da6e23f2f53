package dev.weft.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.api.Calculator;
import dev.weft.api.ExtractorFactory;
import dev.weft.api.Plugin;
import dev.weft.api.RunListener;
import dev.weft.api.Transformer;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problems;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * The jars of {@code plugins/}. Their lists of services are read here, since Java's own loader does
 * not say which jar is at fault, and takes the first of two equal classes in silence.
 */
final class PluginJars {
  static final List<Class<? extends Plugin>> KINDS =
      List.of(Calculator.class, ExtractorFactory.class, Transformer.class, RunListener.class);

  private static final String SERVICES = "META-INF/services/";

  private final Problems problems;
  private final List<Path> jars = new ArrayList<>();
  private final List<Service> services = new ArrayList<>();

  private record Service(Path jar, String kind, String className) {}

  PluginJars(List<Path> folders, Problems problems) {
    this.problems = problems;
    for (Path folder : folders.stream().filter(Files::isDirectory).toList()) {
      try (Stream<Path> files = Files.list(folder)) {
        files.filter(file -> file.toString().endsWith(".jar")).sorted().forEach(this::add);
      } catch (IOException e) {
        complain(folder, "cannot be listed: " + e + "\nCheck its permissions.");
      }
    }
  }

  List<Path> jars() {
    return List.copyOf(jars);
  }

  private void add(Path jar) {
    try (JarFile file = new JarFile(jar.toFile())) {
      List<Service> own = servicesOf(jar, file);
      String level =
          file.getManifest() == null
              ? null
              : file.getManifest().getMainAttributes().getValue("Weft-Api");
      Optional<Service> twin =
          services.stream()
              .filter(
                  other ->
                      own.stream()
                          .anyMatch(service -> service.className().equals(other.className())))
              .findFirst();
      if (NumberUtils.toInt(level) > Plugin.API_LEVEL
          || own.stream()
              .anyMatch(
                  service ->
                      KINDS.stream().noneMatch(kind -> kind.getName().equals(service.kind())))) {
        complain(
            jar, "was built for a newer Weft.\nUpgrade Weft, or build it against this one's api.");
      } else if (twin.isPresent()) {
        complain(
            jar,
            "has the class %s, as %s has.\nRemove one: they may be two versions of a plugin."
                .formatted(twin.get().className(), twin.get().jar()));
      } else {
        jars.add(jar);
        services.addAll(own);
      }
    } catch (IOException e) {
      complain(jar, "is not a readable jar: " + e.getMessage() + "\nReplace or remove it.");
    }
  }

  private static List<Service> servicesOf(Path jar, JarFile file) throws IOException {
    List<Service> found = new ArrayList<>();
    for (JarEntry entry : file.stream().toList()) {
      if (entry.getName().startsWith(SERVICES + Plugin.class.getPackageName() + ".")) {
        new String(file.getInputStream(entry).readAllBytes(), UTF_8)
            .lines()
            .map(line -> StringUtils.substringBefore(line, "#").strip())
            .filter(line -> !line.isEmpty())
            .forEach(
                line ->
                    found.add(
                        new Service(jar, entry.getName().substring(SERVICES.length()), line)));
      }
    }
    return found;
  }

  /** The built-in plugins of a kind, then those of the jars. */
  <T extends Plugin> List<T> load(Class<T> kind, ClassLoader loader) {
    List<T> all = new ArrayList<>();
    ServiceLoader.load(kind, PluginJars.class.getClassLoader()).forEach(all::add);
    for (Service service :
        services.stream().filter(found -> found.kind().equals(kind.getName())).toList()) {
      try {
        T plugin =
            loader.loadClass(service.className()).asSubclass(kind).getConstructor().newInstance();
        // Asks for all that it declares, so that a fault there names the jar.
        Catalogue.linesOf(kind, plugin);
        all.add(plugin);
      } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
        complain(service.jar(), "%s cannot be loaded: %s".formatted(service.className(), why(e)));
      }
    }
    return all;
  }

  private static String why(Throwable error) {
    String cause = ExceptionUtils.getRootCauseMessage(error);
    if (error instanceof UnsupportedClassVersionError) {
      return "it was compiled for a newer Java.\nCompile it with --release 17.";
    }
    return cause
        + (cause.matches("(?s)(NoSuch\\w+Error|ClassNotFound).*dev.weft.api.*")
            ? "\nIt was built for a newer Weft. Upgrade Weft, or build it against this one's api."
            : "\nIt needs a public constructor without arguments, and its libraries in plugins/.");
  }

  private void complain(Path file, String message) {
    problems.add(Place.ofFile(file), message);
  }
}
