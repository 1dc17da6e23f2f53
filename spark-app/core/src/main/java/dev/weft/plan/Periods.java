package dev.weft.plan;

import dev.weft.pipeline.Names;
import dev.weft.transform.Columns;
import dev.weft.transform.Screen;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Where a run stands among the periods of a snapshot.
 *
 * @param current the first day of the run's period
 * @param schema the table's, which keeps the columns of closed periods
 * @param key identifies a row of the current period, even where the table has no key
 * @param position what to commit with the current period's rows
 */
public record Periods(
    LocalDate current,
    State state,
    StructType schema,
    Optional<List<String>> key,
    String position,
    List<String> notes) {
  public static final String DATE = "snapshot_date";

  /** What the run may do. */
  public enum State {
    /** No other period is stored. */
    ALONE,
    /** The period is written beside others. */
    OPEN,
    /** The period is past, so nothing is written. */
    CLOSED
  }

  Periods ofQuarantine() {
    return new Periods(
        current, state, schema.add(Screen.REASON, DataTypes.StringType), key, position, List.of());
  }

  /** Rows as the table's definition gives them, made rows of the current period. */
  public Dataset<Row> stamp(Dataset<Row> rows) {
    return conform(rows.withColumn(DATE, functions.lit(current)));
  }

  public Dataset<Row> ofCurrent(Dataset<Row> stored) {
    return stored.where(Columns.named(DATE).equalTo(current));
  }

  /** The stored rows of all other periods, in today's columns. */
  public Dataset<Row> ofOthers(Dataset<Row> stored) {
    return conform(stored.where(functions.not(Columns.named(DATE).eqNullSafe(current))));
  }

  private Dataset<Row> conform(Dataset<Row> rows) {
    List<String> present = List.of(rows.columns());
    return rows.select(
        Arrays.stream(schema.fields())
            .map(
                field ->
                    Names.find(field.name(), present)
                        .map(Columns::named)
                        .orElse(functions.lit(null))
                        .cast(field.dataType())
                        .as(field.name()))
            .toArray(Column[]::new));
  }
}
