package dev.weft.transform;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.lit;

import dev.weft.spark.Staging;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * A set of values of some columns, in which NULL equals NULL. Of no columns, it stands for all rows
 * or for none.
 */
public final class KeySet {
  private static final long MOST_BROADCAST = 1_000_000;

  private final Staging.Staged values;
  private final List<Bounds> bounds;

  private record Bounds(@Nullable Object least, @Nullable Object greatest, boolean hasNull) {}

  private KeySet(Staging.Staged values, List<Bounds> bounds) {
    this.values = values;
    this.bounds = bounds;
  }

  /** The distinct rows of {@code keys}, whose columns count by position. */
  public static KeySet of(Dataset<Row> keys, Staging staging) {
    String[] names = names(keys.columns().length);
    Staging.Staged values =
        staging.keep(names.length == 0 ? keys.limit(1) : keys.toDF(names).distinct());
    return new KeySet(
        values, values.count() == 0 || names.length == 0 ? List.of() : boundsOf(values.rows()));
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
    Column matches =
        Columns.allOf(
            IntStream.range(0, key.length)
                .mapToObj(
                    index ->
                        bounds.get(index).hasNull()
                            ? key[index].eqNullSafe(Columns.named(name(index)))
                            : key[index].equalTo(Columns.named(name(index)))));
    return within(rows, bounds, key).join(broadcastIfFew(values), matches, "left_semi");
  }

  /**
   * At least those rows whose {@code key} equals a row of {@code values}, whose columns count by
   * position.
   */
  static Dataset<Row> inRangeOf(Dataset<Row> values, Dataset<Row> rows, Column... key) {
    return within(rows, boundsOf(values.toDF(names(key.length))), key);
  }

  // Delta and Parquet skip files and pages by a range, and not by a join.
  private static Dataset<Row> within(Dataset<Row> rows, List<Bounds> bounds, Column... key) {
    Column inBounds = lit(true);
    for (int index = 0; index < key.length; index++) {
      Bounds range = bounds.get(index);
      if (range.least() instanceof String
          ? isPlainText(rows.select(key[index]).schema().apply(0).dataType())
          : range.least() != null) {
        Column between = key[index].between(range.least(), range.greatest());
        inBounds = inBounds.and(range.hasNull() ? between.or(key[index].isNull()) : between);
      }
    }
    return rows.where(inBounds);
  }

  /** Text with a collation has another order. */
  private static boolean isPlainText(DataType type) {
    return type instanceof StringType text && text.isUTF8BinaryCollation();
  }

  /** The rows that {@link #restrict} leaves out. */
  public Dataset<Row> exclude(Dataset<Row> rows, List<String> columns) {
    if (isEmpty() || columns.isEmpty()) {
      return rows.where(lit(isEmpty()));
    }
    return rows.join(broadcastIfFew(values), matching(columns), "left_anti");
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

  private static List<Bounds> boundsOf(Dataset<Row> values) {
    List<Column> figures = new ArrayList<>();
    for (StructField field : values.schema().fields()) {
      Column value = Columns.named(field.name());
      Column ordered = hasReliableRanges(field.dataType()) ? value : lit(null);
      figures.addAll(
          List.of(functions.min(ordered), functions.max(ordered), functions.max(value.isNull())));
    }
    Row found = values.coalesce(1).select(Columns.array(figures)).first();
    return IntStream.range(0, values.columns().length)
        .mapToObj(
            index ->
                new Bounds(
                    found.get(3 * index),
                    found.get(3 * index + 1),
                    found.getBoolean(3 * index + 2)))
        .toList();
  }

  // NaN and -0.0 are ordered differently in Spark and in a file's statistics.
  private static boolean hasReliableRanges(DataType type) {
    return type instanceof IntegralType
        || type instanceof DecimalType
        || isPlainText(type)
        || type instanceof DatetimeType;
  }

  private static String name(int index) {
    return "_weft_match_" + index;
  }

  private static String[] names(int count) {
    return IntStream.range(0, count).mapToObj(KeySet::name).toArray(String[]::new);
  }
}
