package dev.weft.plugin;

import static java.util.Objects.requireNonNull;

import dev.weft.api.Calculator;
import dev.weft.api.Plugin;
import dev.weft.api.Transformer;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Given;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Place;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The parts of tables' fingerprints that plugins decide. */
public record Meanings(Plugins plugins) {
  /** The part of a bronze table's fingerprint that holds its settings. */
  public static final String TABLE_SETTINGS = "a setting";

  /** For a function that is a calculator, the parts of a fingerprint; else none. */
  public Map<String, String> ofCalculator(String function, Place usedAt) {
    Optional<Calculator> found = Plugins.named(plugins.calculators(), function);
    if (found.isPresent() && !plugins.isUsable(found.get())) {
      throw new Mistake(
          usedAt,
          "%1$s needs settings.\nGive them under plugins.%1$s; \"weft plugins\" lists them."
              .formatted(found.get().name()));
    }
    return found
        .map(
            calculator ->
                withContents(
                    calculator,
                    calculator.version(),
                    plugins.givenTo(calculator),
                    path -> requireNonNull(plugins.contents().get(path))))
        .orElse(Map.of());
  }

  /** A transformer is given its settings in each run, and so reads their files as they are now. */
  public static Map<String, String> of(Transformer plugin, Given settings) {
    return withContents(plugin, plugin.version(), settings, Contents::of);
  }

  private static Map<String, String> withContents(
      Plugin plugin, int version, Given settings, Function<Path, String> contents) {
    Map<String, String> parts = of(plugin, version, settings);
    new Declared(plugin.settings())
        .paths(settings)
        .forEach(
            (setting, path) ->
                parts.put(
                    "the content of %s.%s".formatted(Names.fold(plugin.name()), setting),
                    contents.apply(path)));
    return parts;
  }

  private static Map<String, String> of(Plugin plugin, int version, Given settings) {
    String name = Names.fold(plugin.name());
    Map<String, String> parts =
        new HashMap<>(Map.of("the version of " + name, String.valueOf(version)));
    if (!plugin.settings().isEmpty()) {
      parts.put("a setting of " + name, new Declared(plugin.settings()).meaning(settings));
    }
    return parts;
  }

  /** None if its source is no plugin's. A source's files are its rows, which each run reads. */
  public Map<String, String> of(BronzeTable table, Pipeline pipeline) {
    return Plugins.useOf(table, pipeline)
        .flatMap(
            use ->
                Plugins.named(plugins.extractors(), use.type().value())
                    .map(
                        factory -> {
                          Map<String, String> parts =
                              of(factory, factory.version(), use.settings());
                          parts.put(
                              TABLE_SETTINGS,
                              new Declared(factory.tableSettings()).meaning(table.settings()));
                          return parts;
                        }))
        .orElse(Map.of());
  }
}
