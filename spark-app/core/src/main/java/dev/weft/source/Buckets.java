package dev.weft.source;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.lit;

import dev.weft.transform.Columns;
import dev.weft.transform.Ranges;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StringType;

/**
 * Sorts a table's rows into buckets, in the source and in the lake alike. Whole numbers go by
 * ranges, which wrap around, so that neighbours share a bucket whatever gaps the key has; text goes
 * by its hash, so that no collation matters.
 */
final class Buckets {
  private static final int COLUMNS_WITHOUT_KEY = 3;
  // Divided by the least width, such a number fits in 64 bits.
  private static final int MOST_DIGITS = 20;

  private final Optional<Hashing> hashing;
  private final List<SourceColumn> columns;
  private final Optional<SourceColumn> leading;
  private final int count;
  private final long width;

  Buckets(Dialect dialect, SourceTable table, int count, long width) {
    hashing = dialect.hashing();
    columns =
        table.columns().stream()
            .filter(column -> hashing.isPresent() && count > 1)
            .filter(column -> table.key().isEmpty() || table.key().contains(column.lakeName()))
            .filter(column -> isUsable(column, dialect))
            .limit(table.key().isEmpty() ? COLUMNS_WITHOUT_KEY : Long.MAX_VALUE)
            .toList();
    // A span would miss a NULL, which only a column of the primary key surely lacks.
    leading =
        columns.stream()
            .filter(column -> table.orderedKey().contains(dialect.quote(column.name())))
            .limit(1)
            .filter(column -> column.type() instanceof IntegralType)
            .findFirst();
    this.count = columns.isEmpty() ? 1 : count;
    this.width = width;
  }

  /** About 32 rows to a bucket, while that makes no more than {@code most}. */
  static Buckets forRows(Dialect dialect, SourceTable table, long rows, int most) {
    int count = (int) Math.min(most, rows / 32 + 1);
    return new Buckets(dialect, table, count, Math.max(32, rows / count));
  }

  int count() {
    return count;
  }

  long width() {
    return width;
  }

  String inSource() {
    return columns.isEmpty()
        ? "0"
        : columns.stream()
            .map(
                column ->
                    "COALESCE(ABS(MOD(%s, %d)), 0)"
                        .formatted(
                            column.type() instanceof StringType
                                ? hashing.orElseThrow().ofText(column.mapping().expression())
                                : hashing.orElseThrow().quotient(column, width),
                            count))
            .collect(joining(" + ", "MOD(", ", " + count + ")"));
  }

  Column inLake() {
    Column sum = lit(0L);
    for (SourceColumn column : columns) {
      Column value = Columns.named(column.lakeName());
      Column number =
          column.type() instanceof StringType
              ? hashing.orElseThrow().ofText(value)
              : functions.call_function("div", value, lit(width));
      sum = sum.plus(coalesce(functions.abs(number.mod(count)), lit(0L)));
    }
    return sum.mod(count);
  }

  /** The buckets of which something is true; all of them, if it is of most. */
  Choice where(IntPredicate test) {
    return new Choice(IntStream.range(0, count).filter(test).boxed().toList());
  }

  Census census(Dataset<Row> stored) {
    return new Census(stored);
  }

  /** A condition on the key that lets the source use its index, and the lake skip files. */
  record Span(Fragment inSource, Column inLake, double length) {
    static final Span ALL = new Span(SourceTable.EVERY_ROW, lit(true), Double.POSITIVE_INFINITY);

    static Span of(SourceColumn column, long leastInclusive, long greatestInclusive) {
      return new Span(
          Fragment.of(
              column.mapping().expression()
                  + " BETWEEN "
                  + leastInclusive
                  + " AND "
                  + greatestInclusive),
          Columns.named(column.lakeName()).between(leastInclusive, greatestInclusive),
          (double) greatestInclusive - leastInclusive);
    }
  }

  /** The range of some rows' keys, and as much again on each side. */
  Optional<Span> around(Ranges rows) {
    return leading.map(
        column -> {
          double least = rows.leastNumber(column.lakeName());
          double greatest = rows.greatestNumber(column.lakeName());
          double margin = greatest - least + width;
          return Span.of(column, (long) (least - margin), (long) (greatest + margin));
        });
  }

  /** How many rows the lake has in each bucket, and where they lie. */
  final class Census {

    private final Map<Integer, Row> byBucket;

    private Census(Dataset<Row> stored) {
      Column number =
          leading
              .map(column -> Columns.named(column.lakeName()))
              .orElse(lit(0))
              .cast(DataTypes.LongType);
      byBucket =
          stored
              .groupBy(inLake())
              .agg(functions.count(lit(1)), functions.min(number), functions.max(number))
              .collectAsList()
              .stream()
              .collect(toMap(bucket -> (int) bucket.getLong(0), bucket -> bucket));
    }

    long rows() {
      return byBucket.keySet().stream().mapToLong(this::rows).sum();
    }

    long rows(int bucket) {
      return Optional.ofNullable(byBucket.get(bucket)).map(found -> found.getLong(1)).orElse(0L);
    }

    /** Holds for all stored rows of these buckets. */
    Span spanOf(Choice choice) {
      LongSummaryStatistics ends =
          choice.numbers.stream()
              .map(byBucket::get)
              .filter(Objects::nonNull)
              .flatMapToLong(bucket -> LongStream.of(bucket.getLong(2), bucket.getLong(3)))
              .summaryStatistics();
      return leading.map(column -> Span.of(column, ends.getMin(), ends.getMax())).orElse(Span.ALL);
    }
  }

  /** Some of the buckets. */
  final class Choice {
    private final List<Integer> numbers;
    private final boolean all;

    private Choice(List<Integer> numbers) {
      this.numbers = numbers;
      all = numbers.size() > count * 0.75;
    }

    boolean isEmpty() {
      return numbers.isEmpty();
    }

    Fragment inSource() {
      return all
          ? SourceTable.EVERY_ROW
          : isEmpty()
              ? SourceTable.NO_ROW
              : Fragment.of(
                  Buckets.this.inSource() + " IN (" + StringUtils.join(numbers, ",") + ")");
    }

    Dataset<Row> rowsOf(Dataset<Row> stored) {
      return all
          ? stored
          : stored.where(
              inLake().isInCollection(numbers.stream().map(Integer::longValue).toList()));
    }

    /** Values that name all the stored rows of these buckets, and no others. */
    Dataset<Row> valuesIn(Dataset<Row> stored) {
      return rowsOf(stored)
          .select(
              Columns.named(
                  columns.stream().filter(column -> !all).map(SourceColumn::lakeName).toList()));
    }
  }

  // A column that `types` converts has other values in the lake than in the source.
  private static boolean isUsable(SourceColumn column, Dialect dialect) {
    boolean isWhole =
        column.type() instanceof IntegralType
            || (column.type() instanceof DecimalType decimal
                && decimal.scale() == 0
                && decimal.precision() <= MOST_DIGITS);
    return (isWhole || column.type() instanceof StringType)
        && dialect.map(column.name(), column.sourceType()).type().equals(column.type());
  }
}
