package dev.weft.run;

import dev.weft.spark.Staging;
import dev.weft.transform.Columns;
import dev.weft.transform.Difference;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** Counts the rows of a {@link Difference}, and words a few of each kind. */
final class Findings {
  private static final int SAMPLES_OF_EACH_KIND = 3;
  private static final int LONGEST_SAMPLE = 200;

  private Findings() {}

  /** {@code verdict} is asked only if rows differ. */
  static Finding of(
      Dataset<Row> pairs, Optional<List<String>> key, Supplier<Finding.Verdict> verdict) {
    List<String> columns =
        List.of(((StructType) pairs.schema().apply(Difference.NEW).dataType()).fieldNames());
    try (Staging staging = new Staging()) {
      Staging.Staged difference = staging.keep(pairs);
      if (difference.count() == 0) {
        return Finding.withoutRows(Finding.Verdict.EQUAL, "");
      }
      Column old = functions.col(Difference.OLD);
      Column now = functions.col(Difference.NEW);
      List<String> samples =
          Stream.of(old.isNull(), old.isNotNull().and(now.isNotNull()), now.isNull())
              .flatMap(
                  kind -> difference.rows().where(kind).takeAsList(SAMPLES_OF_EACH_KIND).stream())
              .map(
                  pair ->
                      StringUtils.abbreviate(
                          describe(columns, key.orElse(List.of()), pair), LONGEST_SAMPLE))
              .toList();
      return new Finding(verdict.get(), "", Difference.Counts.of(difference.rows()), samples);
    }
  }

  private static String describe(List<String> columns, List<String> key, Row pair) {
    if (pair.isNullAt(0) || pair.isNullAt(1)) {
      return (pair.isNullAt(0) ? "missing: " : "extra: ")
          + show(
              pair.getStruct(pair.isNullAt(0) ? 1 : 0),
              Stream.concat(key.stream(), columns.stream()).distinct().toList());
    }
    Row old = pair.getStruct(0);
    Row now = pair.getStruct(1);
    List<String> differing =
        columns.stream()
            .filter(name -> !Objects.deepEquals(old.getAs(name), now.getAs(name)))
            .toList();
    return "different: %s has %s instead of %s"
        .formatted(
            key.isEmpty() ? "the row" : show(old, key), show(old, differing), show(now, differing));
  }

  private static String show(Row row, List<String> columns) {
    return Columns.describe(
        columns,
        RowFactory.create(columns.stream().map(name -> row.get(row.fieldIndex(name))).toArray()));
  }
}
