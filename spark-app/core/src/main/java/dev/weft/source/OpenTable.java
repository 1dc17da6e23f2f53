package dev.weft.source;

import static java.util.stream.Collectors.joining;

import dev.weft.api.Extractor;
import java.math.BigDecimal;
import java.sql.Types;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * One table at the opened moment. Every question is a Spark job, so that the source's limits, the
 * retries and cancelling hold for it.
 *
 * @param holdsOneMoment whether several statements see the same rows
 */
record OpenTable(
    SparkSession session,
    Endpoint endpoint,
    SourceTable table,
    List<Fragment> splits,
    @Nullable String snapshot,
    GateClient gate,
    SplitWatch.Patience patience,
    boolean holdsOneMoment) {
  private static final SourceType TEXT = new SourceType(Types.VARCHAR, "text", 100, 0, false);

  /** Rows, and what was noticed while they were read. */
  record Rows(Dataset<Row> rows, Supplier<List<String>> noticed) implements Extractor.Extract {
    @Override
    public List<String> warnings() {
      return noticed.get();
    }
  }

  Dialect dialect() {
    return endpoint.dialect();
  }

  Buckets buckets(long rows, int most) {
    return Buckets.forRows(dialect(), table, rows, most);
  }

  Extractor.Extract rows(Fragment condition) {
    return read(table, inEachSplit(condition));
  }

  /** For conditions that an index can answer, of which no row meets two. */
  Extractor.Extract rowsInStatements(List<Fragment> conditions) {
    return read(table, conditions);
  }

  Dataset<Row> keys(Fragment condition) {
    return columns(table.key(), condition);
  }

  Dataset<Row> columns(List<String> lakeNames, Fragment condition) {
    List<SourceColumn> chosen =
        lakeNames.stream()
            .flatMap(
                name -> table.columns().stream().filter(column -> column.lakeName().equals(name)))
            .toList();
    return read(table.withColumns(chosen), inEachSplit(condition)).rows();
  }

  /** The text of one aggregate, which is empty for NULL. */
  String value(String aggregate, Fragment condition) {
    return scan(texts(1), List.of(table.select(dialect().asText(aggregate), condition)), Map.of())
        .map(row -> row.isNullAt(0) ? "" : row.getString(0))
        .collect()
        .get(0);
  }

  /** For each of some counts and sums, its low 64 bits in each bucket. */
  long[][] tally(Buckets buckets, List<String> aggregates) {
    return tally(
        buckets.count(),
        split -> buckets.inSource(),
        buckets.count() > 1 ? " GROUP BY 1" : "",
        aggregates);
  }

  /** The same in each split. */
  long[][] tallySplits(List<String> aggregates) {
    return tally(splits.size(), String::valueOf, "", aggregates);
  }

  /** Without the splits that are known to hold nothing of interest. */
  OpenTable only(IntPredicate wanted) {
    List<Fragment> some =
        IntStream.range(0, splits.size()).filter(wanted).mapToObj(splits::get).toList();
    return new OpenTable(
        session,
        endpoint,
        table,
        some.isEmpty() ? List.of(SourceTable.NO_ROW) : some,
        snapshot,
        gate,
        patience,
        holdsOneMoment);
  }

  /** For a condition that an index answers with few rows, which each split would look up anew. */
  OpenTable unsplit() {
    return new OpenTable(
        session,
        endpoint,
        table,
        List.of(SourceTable.EVERY_ROW),
        snapshot,
        gate,
        patience,
        holdsOneMoment);
  }

  /** Just the rows that meet a condition. */
  OpenTable where(Fragment condition) {
    return new OpenTable(
        session, endpoint, table, inEachSplit(condition), snapshot, gate, patience, holdsOneMoment);
  }

  private long[][] tally(
      int count, IntFunction<String> bucketInSplit, String grouping, List<String> aggregates) {
    int measures = aggregates.size();
    String inner =
        IntStream.range(0, measures)
            .mapToObj(index -> aggregates.get(index) + " AS c" + (index + 1))
            .collect(joining(", "));
    String outer =
        IntStream.rangeClosed(0, measures)
            .mapToObj(index -> dialect().asText("c" + index))
            .collect(joining(", "));
    List<Fragment> queries =
        IntStream.range(0, splits.size())
            .mapToObj(
                split ->
                    Fragment.of("SELECT " + outer + " FROM (")
                        .plus(
                            table.select(
                                bucketInSplit.apply(split) + " AS c0, " + inner, splits.get(split)))
                        .plus(grouping + ") tally"))
            .toList();
    return scan(texts(measures + 1), queries, Map.of())
        .aggregate(new long[measures][count], OpenTable::addRow, OpenTable::addAll);
  }

  private static long[][] addRow(long[][] sums, InternalRow row) {
    int bucket = new BigDecimal(row.getString(0)).intValueExact();
    for (int measure = 0; measure < sums.length; measure++) {
      sums[measure][bucket] +=
          row.isNullAt(measure + 1) ? 0 : new BigDecimal(row.getString(measure + 1)).longValue();
    }
    return sums;
  }

  private static long[][] addAll(long[][] sums, long[][] more) {
    for (int measure = 0; measure < sums.length; measure++) {
      for (int bucket = 0; bucket < sums[measure].length; bucket++) {
        sums[measure][bucket] += more[measure][bucket];
      }
    }
    return sums;
  }

  private List<Fragment> inEachSplit(Fragment condition) {
    return splits.stream().map(split -> split.plus(" AND (").plus(condition).plus(")")).toList();
  }

  private SourceTable texts(int count) {
    return table.withColumns(
        IntStream.range(0, count)
            .mapToObj(
                index ->
                    new SourceColumn("c" + index, "c" + index, TEXT, Mapping.text("c" + index)))
            .toList());
  }

  private Extractor.Extract read(SourceTable part, List<Fragment> conditions) {
    Map<Integer, LongAccumulator> invalidDates = new TreeMap<>();
    for (int index = 0; index < part.columns().size(); index++) {
      if (part.columns().get(index).sourceType().isDate()) {
        invalidDates.put(index, session.sparkContext().longAccumulator());
      }
    }
    JavaRDD<InternalRow> rows =
        scan(part, conditions.stream().map(part::rows).toList(), invalidDates);
    return new Rows(
        ((org.apache.spark.sql.classic.SparkSession) session)
            .internalCreateDataFrame(rows.rdd(), part.shape().schema(), false),
        () ->
            invalidDates.entrySet().stream()
                .filter(count -> count.getValue().sum() > 0)
                .map(
                    count ->
                        "invalid dates in \"%s\", such as 0000-00-00, became NULL: %d"
                            .formatted(
                                part.columns().get(count.getKey()).name(), count.getValue().sum()))
                .toList());
  }

  private JavaRDD<InternalRow> scan(
      SourceTable part, List<Fragment> queries, Map<Integer, LongAccumulator> invalidDates) {
    return JavaSparkContext.fromSparkContext(session.sparkContext())
        .parallelize(queries, queries.size())
        .flatMap(new SplitReader(endpoint, part, snapshot, gate, patience, invalidDates));
  }
}
