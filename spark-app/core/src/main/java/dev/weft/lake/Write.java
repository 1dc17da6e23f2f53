package dev.weft.lake;

import dev.weft.spark.Staging;
import dev.weft.transform.Difference;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A change to a table's rows. */
public sealed interface Write {
  /** New rows in place of all old ones. */
  record Replace(Dataset<Row> rows, Check check) implements Write {}

  /** More rows. Their files are their change feed, as Delta has it for a commit that only adds. */
  record Append(Dataset<Row> rows) implements Write {}

  /** The first rows of a table, which are written already. */
  record Publish(StagedLoad load, Check check) implements Write {}

  /**
   * Only the rows that differ.
   *
   * @param files the names of those that hold its old rows
   * @param notes hears when the merge was costly
   */
  record Merge(
      Staging.Staged difference,
      Difference.Counts counts,
      Set<String> files,
      Consumer<String> notes)
      implements Write {
    /** Takes a {@link Difference} from rows of {@link TableVersion#rowsWithAddresses}. */
    public static Merge of(Dataset<Row> difference, Staging staging, Consumer<String> notes) {
      Footprint footprint = new Footprint(difference.schema());
      Staging.Staged staged = staging.keep(difference, footprint);
      return new Merge(staged, footprint.counts(), footprint.files(), notes);
    }
  }

  /** The bookkeeping and the settings alone. */
  record NoRows() implements Write {}

  /** May look at the written rows, and throws to keep them from being committed. */
  @FunctionalInterface
  interface Check {
    Check NONE = (written, rowCount) -> {};

    void accept(Supplier<Dataset<Row>> written, long rowCount);
  }
}
