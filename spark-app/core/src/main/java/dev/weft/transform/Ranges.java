package dev.weft.transform;

import static org.apache.spark.sql.functions.lit;

import dev.weft.spark.Staging;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.TypeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.math.Ordering;

/**
 * The least and the greatest value of each column of some rows. Delta and Parquet skip files and
 * pages by a range, and not by a join.
 */
public final class Ranges implements Staging.Gauge<Ranges> {
  private static final long serialVersionUID = 1L;

  private final StructType schema;
  private final DataType[] types;
  private final int[] watched;
  private final @Nullable Object[] least;
  private final @Nullable Object[] greatest;
  private final boolean[] hasNull;

  Ranges(StructType schema) {
    this(schema, List.of(schema.fieldNames()));
  }

  /** Of these columns alone. */
  public Ranges(StructType schema, List<String> columns) {
    this.schema = schema;
    types = Arrays.stream(schema.fields()).map(StructField::dataType).toArray(DataType[]::new);
    watched =
        IntStream.range(0, types.length)
            .filter(index -> columns.contains(schema.apply(index).name()))
            .toArray();
    least = new Object[types.length];
    greatest = new Object[types.length];
    hasNull = new boolean[types.length];
  }

  static Ranges of(Dataset<Row> values, Staging staging) {
    Ranges ranges = new Ranges(values.schema());
    staging.keep(values, ranges);
    return ranges;
  }

  @Override
  public void add(InternalRow row) {
    for (int index : watched) {
      if (row.isNullAt(index)) {
        hasNull[index] = true;
      } else if (isReliable(types[index])) {
        widen(index, row.get(index, types[index]));
      }
    }
  }

  @Override
  public void addAll(Ranges other) {
    for (int index = 0; index < types.length; index++) {
      hasNull[index] |= other.hasNull[index];
      widen(index, other.least[index]);
      widen(index, other.greatest[index]);
    }
  }

  private void widen(int index, @Nullable Object value) {
    if (value == null) {
      return;
    }
    Ordering<Object> order = TypeUtils.getInterpretedOrdering(types[index]);
    if (least[index] == null || order.lt(value, least[index])) {
      least[index] = InternalRow.copyValue(value);
    }
    if (greatest[index] == null || order.gt(value, greatest[index])) {
      greatest[index] = InternalRow.copyValue(value);
    }
  }

  /** Of a column of whole numbers that had a value. */
  public double leastNumber(String column) {
    return numberOf(least[schema.fieldIndex(column)]);
  }

  public double greatestNumber(String column) {
    return numberOf(greatest[schema.fieldIndex(column)]);
  }

  private static double numberOf(@Nullable Object value) {
    return ((Number) Objects.requireNonNull(value)).doubleValue();
  }

  /** The column of whole numbers whose values lie farthest apart. */
  Optional<Integer> widestNumber() {
    return IntStream.range(0, types.length)
        .filter(index -> types[index] instanceof IntegralType && least[index] != null)
        .boxed()
        .max(Comparator.comparing(index -> numberOf(greatest[index]) - numberOf(least[index])));
  }

  boolean hasNull(int index) {
    return hasNull[index];
  }

  /** At least those rows whose {@code key} equals one of the rows that were seen. */
  Dataset<Row> within(Dataset<Row> rows, Column... key) {
    return rows.where(
        IntStream.range(0, key.length)
            .filter(index -> isBound(least[index]) && isBound(greatest[index]))
            .filter(
                index ->
                    !(types[index] instanceof StringType)
                        || isPlainText(rows.select(key[index]).schema().apply(0).dataType()))
            .mapToObj(index -> holds(index, key[index]))
            .reduce(lit(true), Column::and));
  }

  /** A bound travels as Java's text, which would replace bytes that are no UTF-8. */
  private static boolean isBound(@Nullable Object value) {
    return value instanceof UTF8String text ? text.isValid() : value != null;
  }

  private Column holds(int index, Column value) {
    Column between =
        value.between(
            CatalystTypeConverters.convertToScala(least[index], types[index]),
            CatalystTypeConverters.convertToScala(greatest[index], types[index]));
    return hasNull[index] ? between.or(value.isNull()) : between;
  }

  // NaN and -0.0 are ordered differently in Spark and in a file's statistics.
  private static boolean isReliable(DataType type) {
    return type instanceof IntegralType
        || type instanceof DecimalType
        || isPlainText(type)
        || type instanceof DatetimeType;
  }

  /** Text with a collation has another order. */
  private static boolean isPlainText(DataType type) {
    return type instanceof StringType text && text.isUTF8BinaryCollation();
  }
}
