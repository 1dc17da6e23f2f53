package dev.weft.pipeline;

import dev.weft.api.SourceException;
import dev.weft.api.TableRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A copy of a source's table or query, or of files.
 *
 * @param source names its extractor; files have one of their own
 * @param settings the keys that a plugin's source judges
 */
public record BronzeTable(
    Table.Header header,
    String source,
    Optional<FileSource> file,
    Optional<Messages> messages,
    Given settings,
    Optional<String> table,
    Optional<String> query,
    Optional<String> where,
    List<String> key,
    List<String> columns,
    List<String> exclude,
    Map<String, String> types,
    Map<String, String> rename,
    Optional<TableRequest.Cursor> cursor,
    boolean allowShrink)
    implements Table {
  public TableRequest request(Map<String, Object> parameters) {
    return new TableRequest(
        name(), table, query, where, key, columns, exclude, types, rename, cursor, parameters);
  }

  /** Places a fault at the key of this table, or of its source, that can mend it. */
  public Problem explain(SourceException fault, Pipeline pipeline) {
    Source from = pipeline.sources().get(source);
    Places places =
        switch (fault.kind()) {
          case WRONG_SOURCE, UNREACHABLE, MOMENT_LOST ->
              from == null ? header.places() : from.places();
          case WRONG_TABLE, UNREADABLE -> header.places();
        };
    return new Problem(
        places.of(fault.key()),
        messages.isPresent()
            ? pipeline.secrets().mask(String.valueOf(fault.getMessage()))
            : String.valueOf(fault.getMessage()));
  }

  @Override
  public List<Text> madeOf() {
    return List.of();
  }

  @Override
  public String meaning() {
    return List.of(source, table, query, where, key, columns, exclude, types, rename)
        + file.map(FileSource::meaning).orElse("");
  }

  /** A table of which only the name of its extractor is known, as in a test. */
  public static BronzeTable standIn(Table.Header header, String source) {
    Given none = new Given(header.places().section(), Map.of());
    return new BronzeTable(
        header.withoutDescriptions(),
        source,
        Optional.empty(),
        Optional.empty(),
        none,
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        List.of(),
        List.of(),
        List.of(),
        Map.of(),
        Map.of(),
        Optional.empty(),
        false);
  }
}
