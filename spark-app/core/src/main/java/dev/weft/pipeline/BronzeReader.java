package dev.weft.pipeline;

import dev.weft.api.TableRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Reads one table of the {@code bronze} section. */
final class BronzeReader {
  private static final List<String> KEYS =
      List.of("source", "file", "key", "columns", "exclude", "types", "rename", "allow-shrink");
  private static final List<String> OF_DATABASES =
      List.of("table", "query", "where", "cursor", "lookback", "compare-keys-every");

  private BronzeReader() {}

  static BronzeTable read(Table.Header header, Section section, Map<String, Source> sources) {
    section.requireOneOf("source", "file");
    section.forbidBoth("columns", "exclude");
    boolean isFile = section.has("file") && !section.has("source");
    String source = section.filled("source").map(Text::value).orElse("");
    if (!source.isEmpty() && !sources.containsKey(source)) {
      section.complain("source", Names.unknown("source", source, sources.keySet()));
    }
    boolean isPlugins =
        Optional.ofNullable(sources.get(source)).flatMap(Source::plugin).isPresent();
    List<String> own = Stream.of(KEYS, TableReader.COMMON_KEYS).flatMap(List::stream).toList();
    Optional<Messages> messages =
        Optional.ofNullable(sources.get(source))
            .flatMap(Source::broker)
            .map(broker -> Messages.read(section, broker));
    if (!isPlugins) {
      section.allowOnly(
          Stream.of(own, OF_DATABASES, FileSource.KEYS).flatMap(List::stream).toList());
      section.allowOnlyBeside("file", FileSource.KEYS);
      if (isFile) {
        section.allowOnlyBeside("source", OF_DATABASES);
      } else {
        section.requireOneOf("table", "query");
      }
    }
    // A plugin may give the keys of a database a meaning of its own.
    Section database = isPlugins ? section.withoutKeys() : section;
    return new BronzeTable(
        header,
        isFile ? "the files of " + header.name() : source,
        isFile ? FileSource.read(section) : Optional.empty(),
        messages,
        (isPlugins && messages.isEmpty() ? section : section.withoutKeys()).givenBeside(own),
        database.filled("table").map(Text::value),
        database.sql("query").map(Text::value),
        database.sql("where").map(Text::value),
        Text.values(section.texts("key")),
        Text.values(section.texts("columns")),
        Text.values(section.texts("exclude")),
        PipelineReader.plain(section.freeKeys("types")),
        PipelineReader.plain(section.freeKeys("rename")),
        cursor(database),
        section.flag("allow-shrink").orElse(false));
  }

  private static Optional<TableRequest.Cursor> cursor(Section section) {
    for (String key : List.of("lookback", "compare-keys-every")) {
      if (section.has(key) && !section.has("cursor")) {
        section.complain(key, "belongs to a cursor.\nSet \"cursor\", or remove this.");
      }
    }
    boolean inSteps =
        section.text("lookback").filter(text -> text.value().matches("\\d{1,18}")).isPresent();
    return section
        .filled("cursor")
        .map(
            column ->
                new TableRequest.Cursor(
                    column.value(),
                    inSteps ? Optional.empty() : section.duration("lookback"),
                    inSteps
                        ? OptionalLong.of(Long.parseLong(section.required("lookback").value()))
                        : OptionalLong.empty(),
                    section.duration("compare-keys-every").orElse(Duration.ZERO)));
  }
}
