package dev.weft.api;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A step that SQL cannot say. A table uses it as {@code transform { type = NAME, … }}. */
public interface Transformer extends Plugin {
  /** Raise this whenever the result for some rows changes. */
  int version();

  /**
   * Gives the table's rows. It is also called with no rows, to learn the columns, and may be called
   * from several threads. Nothing should be collected to the driver.
   */
  Dataset<Row> transform(Dataset<Row> rows, Settings settings);

  /**
   * Whether each row of the result follows from one input row alone, and has that row's key columns
   * unchanged. Then only changed rows are transformed. One row may give none, or several.
   */
  default boolean rowByRow() {
    return false;
  }

  /** Whether equal rows always give an equal result. */
  default boolean deterministic() {
    return true;
  }
}
