package dev.weft.plugin;

import dev.weft.api.Setting;
import dev.weft.api.Settings;
import dev.weft.pipeline.Given;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Parameter;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Text;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Holds what a file gives a plugin against the settings that the plugin declares. */
public record Declared(List<Setting> settings) {

  /** Throws all mistakes. */
  public Settings check(Given given) {
    Problems problems = new Problems();
    List<String> known = settings.stream().map(Setting::name).toList();
    given.values().entrySet().stream()
        .filter(value -> !known.contains(value.getKey()))
        .forEach(
            value ->
                problems.add(
                    value.getValue().place(), Names.unknown("setting", value.getKey(), known)));
    Map<String, String> values = new HashMap<>();
    for (Setting setting : settings) {
      Optional<Text> text = textOf(setting, given);
      if (text.isEmpty() && setting.isRequired()) {
        problems.add(given.place(), "needs the setting \"%s\".".formatted(setting.name()));
      }
      text.flatMap(written -> problems.attempt(() -> valueOf(setting, written)))
          .ifPresent(value -> values.put(setting.name(), value));
    }
    problems.throwIfAny();
    return new Settings(values);
  }

  private static Optional<Text> textOf(Setting setting, Given given) {
    return Optional.ofNullable(given.values().get(setting.name()))
        .or(() -> setting.defaultValue().map(value -> new Text(value, given.place())));
  }

  private static String valueOf(Setting setting, Text text) {
    Text shown = setting.secret() ? new Text("***", text.place()) : text;
    if (!setting.choices().isEmpty() && !setting.choices().contains(text.value())) {
      throw new Mistake(
          text.place(), Names.unknown(setting.name(), shown.value(), setting.choices()));
    } else if (setting.type() == Setting.Type.PATH) {
      return pathOf(text).toString();
    }
    Parameter.Type type = Parameter.Type.valueOf(setting.type().name());
    try {
      type.read(text);
    } catch (Mistake showingTheValue) {
      type.read(shown);
    }
    return text.value();
  }

  private static Path pathOf(Text text) {
    return text.place().folder().resolve(text.value()).normalize();
  }

  /** By setting, the paths whose contents may decide rows. */
  Map<String, Path> paths(Given given) {
    Map<String, Path> paths = new HashMap<>();
    for (Setting setting : settings) {
      if (setting.type() == Setting.Type.PATH && !setting.secret()) {
        textOf(setting, given).ifPresent(text -> paths.put(setting.name(), pathOf(text)));
      }
    }
    return paths;
  }

  /** The values that may decide rows, as text. A secret does not, since nothing of it is stored. */
  public String meaning(Given given) {
    return settings.stream()
        .filter(setting -> !setting.secret())
        .flatMap(
            setting -> textOf(setting, given).map(text -> setting.name() + "=" + text).stream())
        .sorted()
        .toList()
        .toString();
  }

  Stream<String> secrets(Given given) {
    return settings.stream()
        .filter(Setting::secret)
        .flatMap(setting -> textOf(setting, given).stream())
        .map(Text::value);
  }

  boolean needsAny() {
    return settings.stream().anyMatch(Setting::isRequired);
  }
}
