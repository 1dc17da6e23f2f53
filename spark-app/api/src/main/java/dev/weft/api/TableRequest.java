package dev.weft.api;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What a bronze table asks of its source. Columns go by their names in the source.
 *
 * @param name the bronze table's name
 * @param table the source's table; for a database, present unless {@code query} is
 * @param key the columns that identify a row; empty to take the source's own key
 * @param columns the only columns to read; empty for all
 * @param types Spark SQL type names that replace the types of columns
 * @param parameters the value of each {@code :name} that {@code query} and {@code where} may use
 * @param settings for a plugin's source, its {@link ExtractorFactory#tableSettings}
 */
public record TableRequest(
    String name,
    Optional<String> table,
    Optional<String> query,
    Optional<String> where,
    List<String> key,
    List<String> columns,
    List<String> exclude,
    Map<String, String> types,
    Map<String, String> rename,
    Optional<Cursor> cursor,
    Map<String, Object> parameters,
    Settings settings) {

  /** A request to a database. */
  public TableRequest(
      String name,
      Optional<String> table,
      Optional<String> query,
      Optional<String> where,
      List<String> key,
      List<String> columns,
      List<String> exclude,
      Map<String, String> types,
      Map<String, String> rename,
      Optional<Cursor> cursor,
      Map<String, Object> parameters) {
    this(
        name,
        table,
        query,
        where,
        key,
        columns,
        exclude,
        types,
        rename,
        cursor,
        parameters,
        Settings.NONE);
  }

  /**
   * A column that rises with each write. It has at most one of the two lookbacks.
   *
   * @param compareKeysEvery how often deletes are looked for; zero for each run
   */
  public record Cursor(
      String column,
      Optional<Duration> lookbackTime,
      OptionalLong lookbackSteps,
      Duration compareKeysEvery) {}
}
