package dev.weft.source;

import dev.weft.api.SourceException;
import dev.weft.api.SourceException.Kind;
import dev.weft.pipeline.Names;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A database's tables and keys, from JDBC's metadata. */
final class Catalog {
  private final DatabaseMetaData metadata;
  private final @Nullable String database;
  private final List<String> searchPath;
  private final Map<TableName, Map<String, String>> remarks = new HashMap<>();
  private final Map<TableName, String> kinds = new LinkedHashMap<>();

  Catalog(Link link, Dialect dialect) throws SQLException {
    metadata = link.connection().getMetaData();
    database = link.connection().getCatalog();
    searchPath = dialect.searchPath(link);
    Link.readAll(
            metadata.getTables(database, null, "%", null),
            row -> Map.entry(nameIn(row, ""), String.valueOf(row.getString("TABLE_TYPE"))))
        .stream()
        .filter(table -> table.getValue().matches("(?i).*(TABLE|VIEW|SYNONYM)"))
        .forEach(table -> kinds.put(table.getKey(), table.getValue()));
  }

  /**
   * Finds {@code table} or {@code schema.table}; case matters only between names that differ in it.
   */
  TableName find(String written) {
    Map<String, TableName> spellings = new LinkedHashMap<>();
    for (String schema : searchPath) {
      kinds.keySet().stream()
          .filter(table -> table.schema().equals(schema))
          .forEach(table -> spellings.putIfAbsent(table.name(), table));
    }
    List<String> unqualified = List.copyOf(spellings.keySet());
    kinds.keySet().forEach(table -> spellings.putIfAbsent(table.toString(), table));
    return Names.find(written, spellings.keySet())
        .map(spellings::get)
        .orElseThrow(
            () -> {
              List<String> elsewhere =
                  kinds.keySet().stream()
                      .filter(table -> table.name().equalsIgnoreCase(written))
                      .map(TableName::toString)
                      .toList();
              Collection<String> choices =
                  !elsewhere.isEmpty()
                      ? elsewhere
                      : written.contains(".") ? spellings.keySet() : unqualified;
              return new SourceException(
                  Kind.WRONG_TABLE,
                  "table",
                  "the source has no table \"%s\" that this user can see.\n%s"
                      .formatted(written, Names.suggest(written, choices)));
            });
  }

  /** The shortest text that {@link #find} resolves to the table. */
  String spelling(TableName table) {
    return !searchPath.isEmpty() && table.schema().equals(searchPath.get(0))
        ? table.name()
        : table.toString();
  }

  /** The tables, not views, of a schema, or else of the search path. */
  List<TableName> baseTables(Optional<String> schema) {
    List<String> schemas = schema.map(List::of).orElse(searchPath);
    return kinds.entrySet().stream()
        .filter(table -> table.getValue().matches("(BASE |PARTITIONED )?TABLE"))
        .map(Map.Entry::getKey)
        .filter(table -> schemas.stream().anyMatch(table.schema()::equalsIgnoreCase))
        .toList();
  }

  List<String> columns(TableName table) throws SQLException {
    record Found(TableName table, String name, String remarks) {}
    // The names are taken as LIKE patterns, which match other tables too.
    String pattern = table.name().replace("\\", "_");
    Map<String, String> found = new LinkedHashMap<>();
    Link.readAll(
            metadata.getColumns(database, schemaOf(table), pattern, "%"),
            row ->
                new Found(
                    nameIn(row, ""),
                    row.getString("COLUMN_NAME"),
                    StringUtils.defaultString(row.getString("REMARKS"))))
        .stream()
        .filter(column -> column.table().equals(table))
        .forEach(column -> found.put(column.name(), column.remarks()));
    remarks.put(table, found);
    return List.copyOf(found.keySet());
  }

  /** The database's comment on a column that {@link #columns} has listed; may be empty. */
  String commentOn(@Nullable TableName table, String column) {
    return remarks.getOrDefault(table, Map.of()).getOrDefault(column, "");
  }

  List<String> primaryKey(TableName table) throws SQLException {
    return Link.readAll(
            metadata.getPrimaryKeys(database, schemaOf(table), table.name()),
            row -> Map.entry(row.getInt("KEY_SEQ"), row.getString("COLUMN_NAME")))
        .stream()
        .sorted(Map.Entry.comparingByKey())
        .map(Map.Entry::getValue)
        .toList();
  }

  List<ForeignKey> foreignKeys(TableName table) throws SQLException {
    record Part(
        String constraint, TableName target, int position, String column, String targetColumn) {}
    List<Part> parts =
        Link.readAll(
            metadata.getImportedKeys(database, schemaOf(table), table.name()),
            row ->
                new Part(
                    StringUtils.defaultString(row.getString("FK_NAME")),
                    nameIn(row, "PK"),
                    row.getInt("KEY_SEQ"),
                    row.getString("FKCOLUMN_NAME"),
                    row.getString("PKCOLUMN_NAME")));
    // Keys without names are told apart by order: the nth part at each position is the nth key's.
    Map<List<Object>, Integer> seen = new HashMap<>();
    Map<List<Object>, List<Part>> keys = new LinkedHashMap<>();
    for (Part part : parts) {
      int ordinal =
          seen.merge(List.of(part.constraint(), part.target(), part.position()), 1, Integer::sum);
      keys.computeIfAbsent(
              List.of(part.constraint(), part.target(), ordinal), key -> new ArrayList<>())
          .add(part);
    }
    return keys.values().stream()
        .map(
            key ->
                new ForeignKey(
                    key.stream().map(Part::column).toList(),
                    key.get(0).target(),
                    key.stream().map(Part::targetColumn).toList()))
        .toList();
  }

  private static @Nullable String schemaOf(TableName table) {
    return table.schema().isEmpty() ? null : table.schema();
  }

  private static TableName nameIn(ResultSet row, String prefix) throws SQLException {
    return new TableName(
        StringUtils.defaultString(row.getString(prefix + "TABLE_SCHEM")),
        row.getString(prefix + "TABLE_NAME"));
  }
}
