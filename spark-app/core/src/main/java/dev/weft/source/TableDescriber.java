package dev.weft.source;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.weft.api.SourceException;
import dev.weft.api.SourceException.Kind;
import dev.weft.api.TableRequest;
import dev.weft.pipeline.ParameterValues;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;

/** Resolves one bronze table against its source, with queries that return no rows. */
final class TableDescriber {

  private static final Set<Integer> ORDERED_TYPES =
      Set.of(
          Types.TINYINT,
          Types.SMALLINT,
          Types.INTEGER,
          Types.BIGINT,
          Types.DECIMAL,
          Types.NUMERIC,
          Types.CHAR,
          Types.VARCHAR,
          Types.BINARY,
          Types.VARBINARY,
          Types.DATE,
          Types.OTHER);

  private final Link link;
  private final Endpoint endpoint;
  private final Dialect dialect;
  private final Catalog catalog;
  private final TableRequest request;
  private final Map<String, Object> usedParameters = new HashMap<>();

  TableDescriber(Link link, Endpoint endpoint, Catalog catalog, TableRequest request) {
    this.link = link;
    this.endpoint = endpoint;
    this.dialect = endpoint.dialect();
    this.catalog = catalog;
    this.request = request;
  }

  SourceTable describe() {
    try {
      return dialect.ask(
          link,
          () -> {
            SourceTable table = resolve();
            checkWhere(table);
            return table;
          });
    } catch (SQLException e) {
      throw request.query().isPresent()
          ? endpoint.explain(
              e, Kind.WRONG_TABLE, "query", "Write one SELECT in the source's own SQL.")
          : endpoint.explain(
              e,
              Kind.WRONG_TABLE,
              "table",
              "Grant this user SELECT, or leave out columns with \"exclude\".");
    }
  }

  private SourceTable resolve() throws SQLException {
    Optional<TableName> name = request.table().map(catalog::find);
    Fragment from =
        name.map(table -> Fragment.of(dialect.quote(table)))
            .orElseGet(
                () ->
                    Fragment.of("(")
                        .plus(
                            bind("query", request.query().orElseThrow().replaceFirst(";\\s*$", "")))
                        .plus("\n) weft_query"));
    Fragment where = request.where().map(sql -> bind("where", sql)).orElse(SourceTable.EVERY_ROW);
    dialect.bindParameters(link, usedParameters);

    List<String> available =
        name.isPresent()
            ? catalog.columns(name.get())
            : probe(link, "*", from).stream().map(Map.Entry::getKey).toList();
    List<String> primaryKey = name.isPresent() ? catalog.primaryKey(name.get()) : List.of();
    ColumnChoice choice = new ColumnChoice(request, available, primaryKey);
    List<Map.Entry<String, SourceType>> types =
        probe(link, choice.chosen().stream().map(dialect::quote).collect(joining(", ")), from);
    Map<String, SourceColumn> columns = new LinkedHashMap<>();
    for (String column : choice.chosen()) {
      SourceType type = types.get(columns.size()).getValue();
      String quoted = dialect.quote(column);
      Mapping mapping =
          choice
              .typeOf(column)
              .map(wanted -> dialect.mapAs(quoted, type, wanted))
              .orElseGet(() -> dialect.map(quoted, type));
      columns.put(column, new SourceColumn(column, choice.lakeName(column), type, mapping));
    }

    // Another type, or an invalid date that becomes NULL, can make two keys one.
    boolean enforced =
        !primaryKey.isEmpty()
            && choice.key().containsAll(primaryKey)
            && primaryKey.stream()
                .noneMatch(
                    column ->
                        choice.typeOf(column).isPresent()
                            || requireNonNull(columns.get(column)).type() instanceof DatetimeType)
            && dialect.enforcesPrimaryKey(link, name.orElseThrow());
    List<String> orderedKey =
        primaryKey.stream()
            .takeWhile(
                column ->
                    columns.containsKey(column)
                        && ORDERED_TYPES.contains(columns.get(column).sourceType().jdbcType()))
            .map(dialect::quote)
            .toList();
    return new SourceTable(
        name.orElse(null),
        from,
        where,
        Map.copyOf(usedParameters),
        List.copyOf(columns.values()),
        choice.key().stream().map(choice::lakeName).toList(),
        enforced,
        orderedKey,
        choice.cursor().map(columns::get).map(this::checkCursor).orElse(null));
  }

  private SourceColumn checkCursor(SourceColumn column) {
    TableRequest.Cursor cursor = request.cursor().orElseThrow();
    DataType type = dialect.map(column.name(), column.sourceType()).type();
    if (!type.equals(column.type())
        || !(type instanceof DatetimeType
            || type instanceof IntegralType
            || type instanceof DecimalType)) {
      throw new SourceException(
          Kind.WRONG_TABLE,
          "cursor",
          "\"%s\" is no timestamp, date or exact number, or \"types\" converts it.\nChoose another column, or remove the cursor."
              .formatted(column.name()));
    } else if (type instanceof DatetimeType && cursor.lookbackSteps().isPresent()) {
      throw new SourceException(
          Kind.WRONG_TABLE,
          "lookback",
          "must be a duration with its unit.\nWrite it like 30m, 2h or 7d.");
    } else if (type instanceof NumericType && cursor.lookbackTime().isPresent()) {
      throw new SourceException(
          Kind.WRONG_TABLE,
          "lookback",
          "must be a whole number, since the cursor is a number.\nWrite it like 1000.");
    }
    return column;
  }

  static List<Map.Entry<String, SourceType>> probe(Link link, String items, Fragment from)
      throws SQLException {
    try (ResultSet none =
        link.query(
            Fragment.of("SELECT " + items + " FROM ")
                .plus(from)
                .plus(" WHERE ")
                .plus(SourceTable.NO_ROW),
            0)) {
      ResultSetMetaData metadata = none.getMetaData();
      List<Map.Entry<String, SourceType>> columns = new ArrayList<>();
      for (int index = 1; index <= metadata.getColumnCount(); index++) {
        columns.add(Map.entry(metadata.getColumnLabel(index), SourceType.of(metadata, index)));
      }
      return columns;
    }
  }

  private void checkWhere(SourceTable table) {
    if (request.where().isPresent()) {
      try {
        link.query(table.select("1", SourceTable.NO_ROW), 0).close();
      } catch (SQLException e) {
        throw endpoint.explain(
            e,
            Kind.WRONG_TABLE,
            "where",
            "Write the condition in the source's own SQL, with the source's names.");
      }
    }
  }

  private Fragment bind(String key, String sql) {
    return Fragment.bind(
        sql,
        dialect,
        name -> {
          Object value = request.parameters().get(name);
          if (value == null) {
            throw new SourceException(
                Kind.WRONG_TABLE,
                key,
                ParameterValues.undefined(name, request.parameters().keySet()));
          }
          usedParameters.put(name, value);
          return dialect.parameter(name, value);
        });
  }
}
