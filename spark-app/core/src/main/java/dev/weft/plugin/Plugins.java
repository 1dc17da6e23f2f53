package dev.weft.plugin;

import dev.weft.api.Calculator;
import dev.weft.api.ExtractorFactory;
import dev.weft.api.Plugin;
import dev.weft.api.RunListener;
import dev.weft.api.Setting;
import dev.weft.api.Settings;
import dev.weft.api.Transformer;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Given;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.PluginUse;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Secrets;
import dev.weft.pipeline.Source;
import dev.weft.pipeline.Table;
import dev.weft.pipeline.TransformTable;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * The plugins of one pipeline.
 *
 * @param jars what executors need in order to run them
 * @param classLoader sees Weft, the jars, and the JDBC drivers in them
 * @param given by folded name, the file's settings for calculators and listeners
 * @param contents of the paths in the calculators' settings, from before these could read them
 */
public record Plugins(
    List<Path> jars,
    ClassLoader classLoader,
    List<Calculator> calculators,
    List<ExtractorFactory> extractors,
    List<Transformer> transformers,
    List<RunListener> listeners,
    Map<String, Given> given,
    Map<Path, String> contents) {

  /** The launcher sets this property to the installation's folder. */
  private static final String HOME_PROPERTY = "weft.home";

  private static final Given NOTHING = new Given(Place.argument("plugins"), Map.of());

  /** Loads from {@code plugins/} in the pipeline's folder and in the installation's. */
  public static Plugins load(Path pipelineFolder, Problems problems) {
    return load(pipelineFolder, List.of(), problems);
  }

  /** The same, with the jars of connectors beside them. */
  public static Plugins load(Path pipelineFolder, List<Path> connectors, Problems problems) {
    PluginJars found =
        new PluginJars(
            Stream.concat(
                    Stream.of(pipelineFolder),
                    Stream.ofNullable(System.getProperty(HOME_PROPERTY)).map(Path::of))
                .map(folder -> folder.resolve("plugins").toAbsolutePath().normalize())
                .distinct()
                .toList(),
            problems);
    List<Path> jars = Stream.concat(found.jars().stream(), connectors.stream()).toList();
    // Spark compiles its generated code anew for each loader.
    ClassLoader own = Plugins.class.getClassLoader();
    ClassLoader loader =
        jars.isEmpty()
            ? own
            : new URLClassLoader(jars.stream().map(Plugins::url).toArray(URL[]::new), own);
    return new Plugins(
        jars,
        loader,
        distinct("calculator", found.load(Calculator.class, loader), problems),
        distinct("source type", found.load(ExtractorFactory.class, loader), problems),
        distinct("transformer", found.load(Transformer.class, loader), problems),
        distinct("listener", found.load(RunListener.class, loader), problems),
        Map.of(),
        Map.of());
  }

  /** The jar or folder that a plugin came from, as a place for a message. */
  public static Place placeOf(Object plugin) {
    Class<?> type = plugin.getClass();
    String location = type.getProtectionDomain().getCodeSource().getLocation().toString();
    return new Place(URI.create(location).getPath(), 0, type.getName());
  }

  private static <T extends Plugin> List<T> distinct(
      String kind, List<T> plugins, Problems problems) {
    Map<String, T> byName = new LinkedHashMap<>();
    for (T plugin : plugins) {
      T earlier = byName.putIfAbsent(Names.fold(plugin.name()), plugin);
      if (earlier != null) {
        problems.add(
            placeOf(plugin),
            "the %s \"%s\" is also defined by %s.\nRename one, or remove its jar."
                .formatted(kind, plugin.name(), placeOf(earlier)));
      }
    }
    return List.copyOf(byName.values());
  }

  /**
   * Gives calculators and listeners their settings. One that needs some and is given none stays
   * unused, since a jar may serve other pipelines.
   */
  public Plugins configure(Pipeline pipeline, Problems problems) {
    Map<String, Given> all = new HashMap<>();
    List<String> known = configurable().map(Plugin::name).distinct().toList();
    pipeline
        .plugins()
        .forEach(
            (name, settings) -> {
              all.put(Names.fold(name), settings);
              if (Names.find(name, known).isEmpty()) {
                problems.add(
                    settings.place(), Names.unknown("calculator or listener", name, known));
              }
            });
    Plugins told =
        new Plugins(
            jars, classLoader, calculators, extractors, transformers, listeners, all, Map.of());
    Map<Path, String> read =
        Contents.of(
            calculators.stream()
                .filter(told::isUsable)
                .flatMap(
                    plugin ->
                        new Declared(plugin.settings())
                            .paths(told.givenTo(plugin)).values().stream())
                .toList());
    Secrets secrets = told.secretsIn(pipeline);
    configurable()
        .filter(told::isUsable)
        .forEach(plugin -> problems.passes(() -> configure(plugin, told.givenTo(plugin), secrets)));
    return new Plugins(
        jars,
        classLoader,
        calculators,
        extractors,
        transformers,
        listeners.stream().filter(told::isUsable).toList(),
        all,
        read);
  }

  private static void configure(Plugin.Configured plugin, Given settings, Secrets secrets) {
    Settings checked = new Declared(plugin.settings()).check(settings);
    try {
      plugin.configure(checked);
    } catch (RuntimeException | LinkageError e) {
      throw new Mistake(
          settings.place(),
          secrets.mask(
              "%s refuses its settings: %s"
                  .formatted(plugin.name(), ExceptionUtils.getRootCauseMessage(e))));
    }
  }

  private Stream<Plugin.Configured> configurable() {
    return Stream.concat(calculators.stream(), listeners.stream());
  }

  boolean isUsable(Plugin plugin) {
    return given.containsKey(Names.fold(plugin.name()))
        || !new Declared(plugin.settings()).needsAny();
  }

  Given givenTo(Plugin plugin) {
    return given.getOrDefault(Names.fold(plugin.name()), NOTHING);
  }

  static Optional<PluginUse> useOf(BronzeTable table, Pipeline pipeline) {
    return Optional.ofNullable(pipeline.sources().get(table.source())).flatMap(Source::plugin);
  }

  /** The values of all settings that are declared secret. */
  public Secrets secretsIn(Pipeline pipeline) {
    List<String> values = new ArrayList<>();
    configurable()
        .forEach(
            plugin ->
                new Declared(plugin.settings()).secrets(givenTo(plugin)).forEach(values::add));
    BiConsumer<List<Setting>, Given> add =
        (declared, settings) -> new Declared(declared).secrets(settings).forEach(values::add);
    for (Source source : pipeline.sources().values()) {
      source
          .plugin()
          .ifPresent(
              use ->
                  named(extractors, use.type().value())
                      .ifPresent(factory -> add.accept(factory.settings(), use.settings())));
    }
    for (Table table : pipeline.tables()) {
      if (table instanceof TransformTable step) {
        named(transformers, step.transform().type().value())
            .ifPresent(plugin -> add.accept(plugin.settings(), step.transform().settings()));
      } else if (table instanceof BronzeTable copy) {
        useOf(copy, pipeline)
            .flatMap(use -> named(extractors, use.type().value()))
            .ifPresent(factory -> add.accept(factory.tableSettings(), copy.settings()));
      }
    }
    return Secrets.of(values);
  }

  public static <T extends Plugin> Optional<T> named(List<T> plugins, String name) {
    return plugins.stream().filter(plugin -> plugin.name().equalsIgnoreCase(name)).findFirst();
  }

  static URL url(Path jar) {
    try {
      return jar.toUri().toURL();
    } catch (MalformedURLException e) {
      throw new UncheckedIOException(e);
    }
  }
}
