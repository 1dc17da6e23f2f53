package dev.weft.plugin;

import dev.weft.api.Calculator;
import dev.weft.api.ExtractorFactory;
import dev.weft.api.Plugin;
import dev.weft.api.RunListener;
import dev.weft.api.Setting;
import dev.weft.api.Transformer;
import dev.weft.pipeline.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;

/** What plugins say of themselves, as text. */
public final class Catalogue {
  private Catalogue() {}

  public static List<String> lines(Plugins plugins) {
    List<String> lines = new ArrayList<>();
    section(lines, "Calculators", Calculator.class, plugins.calculators());
    lines.addAll(
        List.of(
            "",
            "Source types",
            "  jdbc (built in)",
            "      A database; see docs/sources.md. Files need no source."));
    plugins.extractors().forEach(plugin -> lines.addAll(linesOf(ExtractorFactory.class, plugin)));
    section(lines, "Transformers", Transformer.class, plugins.transformers());
    section(lines, "Listeners", RunListener.class, plugins.listeners());
    return lines.subList(1, lines.size());
  }

  private static <T extends Plugin> void section(
      List<String> lines, String title, Class<T> kind, List<T> plugins) {
    lines.addAll(List.of("", plugins.isEmpty() ? title + ": none" : title));
    plugins.forEach(plugin -> lines.addAll(linesOf(kind, plugin)));
  }

  static List<String> linesOf(Class<?> kind, Plugin plugin) {
    String head = Objects.requireNonNull(plugin.name());
    List<Setting> ofTables = List.of();
    if (kind.equals(Calculator.class) && plugin instanceof Calculator calculator) {
      head =
          "%s: %s, version %d"
              .formatted(
                  signature(calculator), calculator.resultType().sql(), calculator.version());
    } else if (kind.equals(Transformer.class) && plugin instanceof Transformer transformer) {
      head += (transformer.rowByRow() ? ", row by row" : "") + ", version " + transformer.version();
    } else if (kind.equals(ExtractorFactory.class) && plugin instanceof ExtractorFactory factory) {
      head += ", version " + factory.version();
      ofTables = factory.tableSettings();
    }
    String jar = Plugins.placeOf(plugin).file();
    boolean isBuiltIn = jar.equals(Plugins.placeOf(new Declared(List.of())).file());
    return Stream.of(
            Stream.of("  %s (%s)".formatted(head, isBuiltIn ? "built in" : jar)),
            Stream.of(plugin.description())
                .filter(text -> !text.isEmpty())
                .map(text -> "      " + text),
            plugin.settings().stream().map(setting -> "      setting " + describe(setting)),
            ofTables.stream().map(setting -> "      table's setting " + describe(setting)))
        .flatMap(Function.identity())
        .toList();
  }

  /** With the optional arguments in brackets. */
  public static String signature(Calculator calculator) {
    List<DataType> types = calculator.argumentTypes();
    return IntStream.range(0, types.size())
        .mapToObj(
            index ->
                index < calculator.requiredArguments()
                    ? types.get(index).sql()
                    : "[" + types.get(index).sql() + "]")
        .collect(Collectors.joining(", ", calculator.name() + "(", ")"));
  }

  private static String describe(Setting setting) {
    return setting.name()
        + ": "
        + (setting.choices().isEmpty()
            ? Names.fold(setting.type().name())
            : String.join(" | ", setting.choices()))
        + (setting.isRequired() ? ", required" : "")
        + (setting.secret()
            ? ", secret"
            : setting.defaultValue().map(value -> ", default " + value).orElse(""));
  }
}
