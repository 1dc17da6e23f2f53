package dev.weft.transform;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.lit;

import dev.weft.spark.Staging;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A set of values of some columns, in which NULL equals NULL. Of no columns, it stands for all rows
 * or for none.
 */
public final class KeySet {
  private static final long MOST_BROADCAST = 1_000_000;

  private final Staging.Staged values;
  private final Ranges ranges;

  private KeySet(Staging.Staged values, Ranges ranges) {
    this.values = values;
    this.ranges = ranges;
  }

  /** The distinct rows of {@code keys}, whose columns count by position. */
  public static KeySet of(Dataset<Row> keys, Staging staging) {
    String[] names = names(keys.columns().length);
    Ranges ranges = new Ranges(keys.schema());
    return new KeySet(
        staging.keep(names.length == 0 ? keys.limit(1) : keys.toDF(names).distinct(), ranges),
        ranges);
  }

  public long size() {
    return values.count();
  }

  public boolean isEmpty() {
    return size() == 0;
  }

  /** The rows whose columns of these names hold one of the values. */
  public Dataset<Row> restrict(Dataset<Row> rows, List<String> columns) {
    return restrict(rows, Columns.named(columns));
  }

  Dataset<Row> restrict(Dataset<Row> rows, Column... key) {
    if (isEmpty() || key.length == 0) {
      return rows.where(lit(!isEmpty()));
    }
    return semiJoin(ranges.within(rows, key), index -> matches(index, key[index]));
  }

  /** The same for a pass over many rows, of which the last column alone rules out most. */
  Dataset<Row> restrictByLastFirst(Dataset<Row> rows, Column... key) {
    int last = key.length - 1;
    // For a plain "=", Spark would first decode every column of every row, to see that it has a
    // value.
    return isEmpty() || last == 0
        ? restrict(rows, key)
        : semiJoin(
            byOneColumn(rows, last, key),
            index -> key[index].eqNullSafe(Columns.named(name(index))));
  }

  /**
   * At least the rows that {@link #restrict} keeps, and of equal keys all or none. It tests one
   * whole number, if the key has any, which costs a tenth of testing several columns.
   */
  Dataset<Row> restrictRoughly(Dataset<Row> rows, Column... key) {
    return ranges.widestNumber().map(index -> byOneColumn(rows, index, key)).orElse(rows);
  }

  private Dataset<Row> byOneColumn(Dataset<Row> rows, int index, Column... key) {
    return rows.join(
        broadcastIfFew(values).select(name(index)), matches(index, key[index]), "left_semi");
  }

  private Dataset<Row> semiJoin(Dataset<Row> rows, IntFunction<Column> matchesAt) {
    return rows.join(
        broadcastIfFew(values),
        Columns.allOf(IntStream.range(0, values.rows().columns().length).mapToObj(matchesAt)),
        "left_semi");
  }

  private Column matches(int index, Column value) {
    Column own = Columns.named(name(index));
    return ranges.hasNull(index) ? value.eqNullSafe(own) : value.equalTo(own);
  }

  /** The rows that {@link #restrict} leaves out. */
  public Dataset<Row> exclude(Dataset<Row> rows, List<String> columns) {
    if (isEmpty() || columns.isEmpty()) {
      return rows.where(lit(isEmpty()));
    }
    return rows.join(broadcastIfFew(values), matching(columns), "left_anti");
  }

  /** The same for values that are known to be few, which spares the job that stages them. */
  public static Dataset<Row> excludeFew(Dataset<Row> rows, List<String> columns, Dataset<Row> few) {
    return rows.join(broadcast(few.toDF(names(columns.size()))), matching(columns), "left_anti");
  }

  /** All rows, with a further column that is true in those that {@link #restrict} keeps. */
  Dataset<Row> flag(Dataset<Row> rows, List<String> columns, String flag) {
    if (isEmpty()) {
      return rows.withColumn(flag, lit(false));
    }
    return rows.join(broadcastIfFew(values).withColumn(flag, lit(true)), matching(columns), "left")
        .drop(values.rows().columns());
  }

  private static Column matching(List<String> columns) {
    return Columns.allOf(
        IntStream.range(0, columns.size())
            .mapToObj(
                index -> Columns.named(columns.get(index)).eqNullSafe(Columns.named(name(index)))));
  }

  /** Spark's own limit is too low for keys, which would then cost a shuffle of the whole table. */
  public static Dataset<Row> broadcastIfFew(Staging.Staged staged) {
    return staged.count() <= MOST_BROADCAST ? broadcast(staged.rows()) : staged.rows();
  }

  private static String name(int index) {
    return "_weft_match_" + index;
  }

  private static String[] names(int count) {
    return IntStream.range(0, count).mapToObj(KeySet::name).toArray(String[]::new);
  }
}
