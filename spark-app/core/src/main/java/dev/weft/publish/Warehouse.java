package dev.weft.publish;

import static java.util.stream.Collectors.joining;

import dev.weft.pipeline.Publication;
import dev.weft.pipeline.Source;
import dev.weft.source.Link;
import dev.weft.source.TableName;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** How one kind of database holds published tables. Names that are given to it are not quoted. */
interface Warehouse extends Serializable {
  static Optional<Warehouse> of(Source source) {
    return switch (StringUtils.defaultString(
        StringUtils.substringBetween(source.url(), "jdbc:", ":"))) {
      case "postgresql" -> Optional.of(new PostgresWarehouse());
      case "mysql", "mariadb" -> Optional.of(new MySqlWarehouse());
      default -> Optional.empty();
    };
  }

  String quote(String name);

  default String quote(TableName table) {
    return quote(table.schema()) + "." + quote(table.name());
  }

  boolean takesName(String name);

  /** For a column of {@link Layout}. */
  String typeOf(DataType type);

  /**
   * Begins a transaction that waits for a lock only briefly, and changes no value to make it fit.
   */
  void begin(Link link) throws SQLException;

  /** The name under which the database knows a table, which need not exist. */
  TableName locate(Link link, Publication publication) throws SQLException;

  /** A table's or view's columns with their types; none if it does not exist. */
  List<Map.Entry<String, String>> columnsOf(Link link, TableName table) throws SQLException;

  boolean hasIndex(Link link, TableName table, String index) throws SQLException;

  /** {@code columns} are definitions, with quoted names. */
  void create(Link link, TableName table, List<String> columns) throws SQLException;

  default String alter(TableName table, List<String> dropped, List<String> added) {
    return Stream.concat(
            dropped.stream().map(name -> "DROP COLUMN " + quote(name)),
            added.stream().map(definition -> "ADD COLUMN " + definition))
        .collect(joining(", ", "ALTER TABLE " + quote(table) + " ", ""));
  }

  /** The type of {@link Layout#ID}. */
  String idType();

  default Object spellId(String hexadecimal) {
    return hexadecimal;
  }

  /** Enters a number, and changes no row if it is there already. */
  String markPart(TableName parts, int part);

  /** Sends rows into a table, in batches. */
  Sink open(Link link, TableName table, int columns) throws SQLException;

  /** Lets the database's planner know a table's new size. */
  default void analyse(Link link, TableName table) throws SQLException {}

  /** The value as the database reads it, given {@link Layout}'s text of it. */
  Object spell(String text, DataType type);

  /** Makes a loaded table the published one. It is seen whole, or not at all. */
  void install(Link link, TableName load, TableName table, String index) throws SQLException;

  /**
   * Gives a table other columns and the rows of a load. Its views and grants stay.
   *
   * @param dropped go before {@code added} come
   * @param fill puts the load's rows into the empty table that it is given
   */
  void reshape(
      Link link,
      TableName table,
      TableName spare,
      List<String> dropped,
      List<String> added,
      Filling fill)
      throws SQLException;

  String deleteMatching(TableName table, TableName load);

  void describe(Link link, TableName table, Layout layout) throws SQLException;

  /** A column that was read back, as the lake has it. */
  default Column restore(Column read, DataType type) {
    return read.cast(type);
  }

  /** The lake's column with just the distinctions that the database keeps. */
  default Column asKept(Column value, DataType type) {
    return value;
  }

  /** Takes rows whose values are null, or as {@link #spell} gives them. */
  interface Sink {
    void add(@Nullable Object[] values) throws SQLException;

    void finish() throws SQLException;
  }

  /** A step on a table. */
  @FunctionalInterface
  interface Filling {
    void fill(TableName table) throws SQLException;
  }
}
