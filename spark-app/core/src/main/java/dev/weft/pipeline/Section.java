package dev.weft.pipeline;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/** One object of the file. A wrong value is noted as a problem and then counts as absent. */
final class Section {
  private final ConfigObject object;
  private final Place place;
  private final HoconFiles files;
  private final Problems problems;

  Section(ConfigObject object, Place place, HoconFiles files, Problems problems) {
    this.object = object;
    this.place = place;
    this.files = files;
    this.problems = problems;
  }

  Place place() {
    return place;
  }

  Place placeOf(String key) {
    Place fallback = place.about(place.subject().isEmpty() ? key : place.subject() + "." + key);
    ConfigValue value = object.get(key);
    return value == null ? fallback : files.placeOf(value.origin(), fallback);
  }

  Places places() {
    return new Places(
        place, object.keySet().stream().collect(Collectors.toMap(key -> key, this::placeOf)));
  }

  /** The keys in the file's order. One that is set to null is absent, so an override can unset. */
  List<String> keys() {
    return object.keySet().stream()
        .filter(this::has)
        .sorted(files.writtenOrder(places()::of))
        .toList();
  }

  boolean has(String key) {
    return value(key).isPresent();
  }

  boolean holdsSection(String key) {
    return object.get(key) instanceof ConfigObject;
  }

  void complain(String key, String message) {
    problems.add(placeOf(key), message);
  }

  void allowOnly(List<String> known) {
    for (String key : keys()) {
      if (!known.contains(key)) {
        problems.add(placeOf(key).about(place.subject()), Names.unknown("key", key, known));
      }
    }
  }

  void requireOneOf(String first, String second) {
    requireOneOf(List.of(first, second));
  }

  void requireOneOf(List<String> choices) {
    List<String> given = choices.stream().filter(this::has).toList();
    int last = choices.size() - 1;
    if (given.isEmpty()) {
      problems.add(
          place,
          "needs \"%s\" or \"%s\"."
              .formatted(String.join("\", \"", choices.subList(0, last)), choices.get(last)));
    }
    given.stream().skip(1).forEach(key -> forbidBoth(given.get(0), key));
  }

  /** Notes those of the keys that are given without their owner. */
  void allowOnlyBeside(String owner, List<String> owned) {
    owned.stream()
        .filter(key -> has(key) && !has(owner))
        .forEach(
            key ->
                complain(
                    key, "belongs to \"%s\", which is not given.\nRemove it.".formatted(owner)));
  }

  void forbidBoth(String first, String second) {
    if (has(first) && has(second)) {
      complain(second, "cannot stand beside \"%s\".\nKeep one of the two.".formatted(first));
    }
  }

  /** Gives empty text after noting that the key is missing. */
  Text required(String key) {
    if (!has(key)) {
      problems.add(place, "needs the key \"%s\".".formatted(key));
    }
    return filled(key).orElseGet(() -> new Text("", place));
  }

  /** Any single value, as it was written: 010 stays 010. */
  Optional<Text> text(String key) {
    return value(key).flatMap(value -> scalar(value, placeOf(key)));
  }

  /** A single value that is not blank. */
  Optional<Text> filled(String key) {
    return text(key).filter(this::isFilled);
  }

  Optional<Text> sql(String key) {
    return filled(key).filter(this::isFreeOfSubstitutions);
  }

  /** A list of single values; one value stands for a list of one. */
  List<Text> texts(String key) {
    return items(key).stream()
        .flatMap(item -> scalar(item, files.placeOf(item.origin(), placeOf(key))).stream())
        .filter(this::isFilled)
        .toList();
  }

  List<Text> requiredTexts(String key) {
    if (items(key).isEmpty()) {
      complain(key, "needs at least one item.\nWrite %s = […].".formatted(key));
    }
    return texts(key);
  }

  List<Text> sqlItems(String key) {
    return texts(key).stream().filter(this::isFreeOfSubstitutions).toList();
  }

  Optional<Boolean> flag(String key) {
    return text(key)
        .flatMap(
            text ->
                problems.attempt(
                    () ->
                        switch (Names.fold(text.value())) {
                          case "true", "yes", "on" -> true;
                          case "false", "no", "off" -> false;
                          default -> throw new Mistake(text.place(), "must be true or false.");
                        }));
  }

  OptionalInt positive(String key) {
    Optional<Text> text = text(key);
    if (text.isPresent() && text.get().value().matches("[1-9]\\d{0,8}")) {
      return OptionalInt.of(Integer.parseInt(text.get().value()));
    }
    text.ifPresent(wrong -> complain(key, "must be a whole number from 1 to 999999999."));
    return OptionalInt.empty();
  }

  Optional<Duration> duration(String key) {
    Optional<Text> text = text(key);
    Optional<Duration> duration = text.map(Text::value).flatMap(TimeLimit::parse);
    if (text.isPresent() && duration.isEmpty()) {
      complain(key, "must be a duration with its unit.\nWrite it like 30m, 2h or 7d.");
    }
    return duration;
  }

  Optional<TimeLimit> timeLimit(String key) {
    Optional<Duration> duration = duration(key);
    if (duration.filter(time -> time.toMillis() == 0).isPresent()) {
      complain(key, "must be longer than 0.\nRaise it, or remove it.");
    }
    return duration.map(time -> new TimeLimit(time, required(key)));
  }

  <E extends Enum<E>> Optional<E> choice(String key, Class<E> type) {
    Map<String, E> choices = new LinkedHashMap<>();
    Arrays.stream(type.getEnumConstants())
        .forEach(choice -> choices.put(Names.fold(choice.name()), choice));
    Optional<String> word = text(key).map(text -> Names.fold(text.value()));
    if (word.isPresent() && !choices.containsKey(word.get())) {
      complain(key, Names.unknown(key, word.get(), choices.keySet()));
    }
    return word.map(choices::get);
  }

  /** The object under a key, which is empty if the key is absent. */
  Section section(String key) {
    return value(key)
        .flatMap(value -> asSection(value, placeOf(key)))
        .orElseGet(() -> new Section(ConfigFactory.empty().root(), placeOf(key), files, problems));
  }

  Section withoutKeys() {
    return new Section(ConfigFactory.empty().root(), place, files, problems);
  }

  /** Every key with its single value; null gives an empty one. */
  Map<String, Optional<Text>> cells() {
    Map<String, Optional<Text>> cells = new LinkedHashMap<>();
    object.keySet().stream()
        .sorted(files.writtenOrder(places()::of))
        .forEach(key -> cells.put(key, text(key)));
    return cells;
  }

  List<Section> sections(String key) {
    return items(key).stream()
        .flatMap(item -> asSection(item, files.placeOf(item.origin(), placeOf(key))).stream())
        .toList();
  }

  /** The keys that are a plugin's to judge: all but these. */
  Given givenBeside(Collection<String> own) {
    Map<String, Text> values = new LinkedHashMap<>();
    keys().stream()
        .filter(key -> !own.contains(key))
        .forEach(key -> text(key).ifPresent(text -> values.put(key, text)));
    return new Given(place, values);
  }

  /** An object whose keys the user chooses, where HOCON would split a dotted one. */
  Map<String, Text> freeKeys(String key) {
    Section free = section(key);
    Map<String, Text> values = new LinkedHashMap<>();
    for (String name : free.keys()) {
      if (free.object.get(name) instanceof ConfigObject nested) {
        for (Map.Entry<String, ConfigValue> leaf : nested.toConfig().entrySet()) {
          problems.add(
              files.placeOf(leaf.getValue().origin(), free.place),
              "a key with a dot needs quotes here.\nWrite \"%s.%s\" = …"
                  .formatted(name, leaf.getKey()));
        }
      } else {
        free.text(name).ifPresent(text -> values.put(name, text));
      }
    }
    return values;
  }

  private Optional<ConfigValue> value(String key) {
    return Optional.ofNullable(object.get(key))
        .filter(value -> value.valueType() != ConfigValueType.NULL);
  }

  private List<ConfigValue> items(String key) {
    return value(key)
        .map(value -> value instanceof ConfigList list ? List.copyOf(list) : List.of(value))
        .orElse(List.of());
  }

  private Optional<Section> asSection(ConfigValue value, Place at) {
    if (value instanceof ConfigObject nested) {
      return Optional.of(new Section(nested, at, files, problems));
    }
    problems.add(at, "must be an object.\nWrite it as { key = value }.");
    return Optional.empty();
  }

  private Optional<Text> scalar(ConfigValue value, Place at) {
    if (value instanceof ConfigObject || value instanceof ConfigList || value.unwrapped() == null) {
      problems.add(
          at, "must be a single value.\nWrite it in double quotes, and a key with a dot too.");
      return Optional.empty();
    }
    return Optional.of(new Text(value.atKey("value").getString("value"), at));
  }

  private boolean isFilled(Text text) {
    if (text.value().isBlank()) {
      problems.add(text.place(), "is empty.\nGive it a value, or remove it.");
    }
    return !text.value().isBlank();
  }

  private boolean isFreeOfSubstitutions(Text sql) {
    boolean free = !sql.value().contains("${");
    if (!free) {
      problems.add(
          sql.place(),
          "${…} is not substituted inside SQL.\n"
              + "Declare the value under \"params\", and write :name.");
    }
    return free;
  }
}
