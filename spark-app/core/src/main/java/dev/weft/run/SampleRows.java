package dev.weft.run;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.TestFile;
import dev.weft.pipeline.Text;
import dev.weft.transform.Columns;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** The rows that a test writes for one table, as values of its columns. */
record SampleRows(TestFile.Rows written, StructType schema, ZoneId timezone) {
  private static final double ROUNDING = 1e-9;
  private static final int MOST_SHOWN = 10;

  /** For a table whose schema the test does not give: by how the values are written. */
  static StructType guessSchema(TestFile.Rows written) {
    Map<String, List<String>> values = new LinkedHashMap<>();
    written
        .rows()
        .forEach(
            row ->
                row.forEach(
                    (column, cell) ->
                        values
                            .computeIfAbsent(column, name -> new ArrayList<>())
                            .addAll(cell.map(Text::value).stream().toList())));
    StructType schema = new StructType();
    for (Map.Entry<String, List<String>> column : values.entrySet()) {
      Predicate<String> all =
          form ->
              !column.getValue().isEmpty()
                  && column.getValue().stream().allMatch(value -> value.matches(form));
      String type =
          Stream.of(
                  Map.entry("-?(0|[1-9]\\d{0,8})", "int"),
                  Map.entry("-?(0|[1-9]\\d{0,11})(\\.\\d{1,6})?", "decimal(18,6)"),
                  Map.entry("true|false", "boolean"),
                  Map.entry("\\d{4}-\\d\\d-\\d\\d", "date"),
                  Map.entry("\\d{4}-\\d\\d-\\d\\d[ T][\\d:.]+", "timestamp_ntz"))
              .filter(kind -> all.test(kind.getKey()))
              .map(Map.Entry::getValue)
              .findFirst()
              .orElse("string");
      schema = schema.add(column.getKey(), type);
    }
    return schema;
  }

  /** A column that a row does not name is NULL. Throws the mistakes. */
  List<Row> asGiven() {
    return typed((text, type) -> Objects.requireNonNull(valueOf(text, type))).stream()
        .map(
            row ->
                RowFactory.create(
                    Arrays.stream(schema.fieldNames())
                        .map(name -> row.getOrDefault(name, Optional.empty()).orElse(null))
                        .toArray()))
        .toList();
  }

  /** Numbers stay as they are written, so that 0.5 is not taken for an integer 0. */
  List<Map<String, Optional<Object>>> asExpected() {
    return typed(
        (text, type) ->
            type instanceof NumericType
                ? numberOf(text)
                : type instanceof AtomicType ? valueOf(text, type) : text.value());
  }

  private List<Map<String, Optional<Object>>> typed(BiFunction<Text, DataType, Object> reader) {
    Problems problems = new Problems();
    List<String> known = List.of(schema.fieldNames());
    List<Map<String, Optional<Object>>> rows = new ArrayList<>();
    for (Map<String, Optional<Text>> cells : written.rows()) {
      Map<String, Optional<Object>> row = new LinkedHashMap<>();
      cells.forEach(
          (name, cell) ->
              Names.find(name, known)
                  .ifPresentOrElse(
                      column ->
                          row.put(
                              column,
                              cell.flatMap(
                                  text ->
                                      problems.attempt(
                                          () ->
                                              reader.apply(
                                                  text, schema.apply(column).dataType())))),
                      () ->
                          problems.add(
                              cell.orElse(written.table()).place(),
                              Names.unknown("column", name, known))));
      rows.add(row);
    }
    problems.throwIfAny();
    return rows;
  }

  private static BigDecimal numberOf(Text text) {
    try {
      return new BigDecimal(text.value());
    } catch (NumberFormatException e) {
      throw new Mistake(
          text.place(), "\"%s\" is not a number.\nWrite it like 12.5.".formatted(text));
    }
  }

  private Object valueOf(Text text, DataType type) {
    Mistake misfit =
        new Mistake(
            text.place(),
            "\"%s\" does not fit %s.\nMend it, or the table's schema."
                .formatted(text, type.simpleString()));
    Object value;
    try {
      value =
          CatalystTypeConverters.convertToScala(
              new Cast(Columns.literal(text.value()), type, Option.apply(timezone.getId()))
                  .eval(null),
              type);
    } catch (Exception e) {
      throw misfit;
    }
    if (value == null
        || (value instanceof BigDecimal rounded && rounded.compareTo(numberOf(text)) != 0)) {
      throw misfit;
    }
    return value;
  }

  /** Pairs the rows in any order, by the columns that each expected row names. */
  List<String> differencesFrom(List<Row> actual, BigDecimal tolerance) {
    List<Map<String, Optional<Object>>> expected = asExpected();
    int[] partner = new int[actual.size()];
    Arrays.fill(partner, -1);
    BiPredicate<Integer, Integer> fits =
        (wanted, found) ->
            expected.get(wanted).entrySet().stream()
                .allMatch(
                    cell ->
                        isSame(
                            cell.getValue().orElse(null),
                            actual.get(found).getAs(cell.getKey()),
                            tolerance));
    List<String> missing =
        IntStream.range(0, expected.size())
            .filter(wanted -> !pair(wanted, partner, fits, new HashSet<>()))
            .mapToObj(expected::get)
            .map(
                row ->
                    "expected: "
                        + Columns.describe(
                            List.copyOf(row.keySet()),
                            RowFactory.create(
                                row.values().stream().map(cell -> cell.orElse(null)).toArray())))
            .toList();
    List<String> named =
        expected.stream().flatMap(row -> row.keySet().stream()).distinct().toList();
    List<String> shown = named.isEmpty() ? List.of(schema.fieldNames()) : named;
    List<String> extra =
        IntStream.range(0, actual.size())
            .filter(found -> partner[found] < 0)
            .mapToObj(actual::get)
            .map(
                row ->
                    "found:    "
                        + Columns.describe(
                            shown,
                            RowFactory.create(shown.stream().map(row::<Object>getAs).toArray())))
            .sorted()
            .toList();
    if (missing.isEmpty() && extra.isEmpty()) {
      return List.of();
    }
    return Stream.of(
            Stream.of(
                "%s: rows expected and not found: %d; found and not expected: %d"
                    .formatted(written.table().place(), missing.size(), extra.size())),
            Stream.of(missing, extra)
                .flatMap(rows -> rows.stream().limit(MOST_SHOWN))
                .map(row -> "  " + row.replaceAll("\\p{Cc}", " ")))
        .flatMap(Function.identity())
        .toList();
  }

  /** An earlier expected row gives up its partner if it can find another. */
  private static boolean pair(
      int wanted, int[] partner, BiPredicate<Integer, Integer> fits, Set<Integer> tried) {
    for (int found = 0; found < partner.length; found++) {
      if (fits.test(wanted, found)
          && tried.add(found)
          && (partner[found] < 0 || pair(partner[found], partner, fits, tried))) {
        partner[found] = wanted;
        return true;
      }
    }
    return false;
  }

  private static boolean isSame(
      @Nullable Object expected, @Nullable Object actual, BigDecimal tolerance) {
    if (!(expected instanceof BigDecimal number && actual instanceof Number found)) {
      return Objects.deepEquals(expected, actual);
    } else if (!Double.isFinite(found.doubleValue())) {
      return false;
    }
    BigDecimal allowed =
        found instanceof Double
            ? tolerance.max(number.abs().multiply(BigDecimal.valueOf(ROUNDING)))
            : tolerance;
    return new BigDecimal(found.toString()).subtract(number).abs().compareTo(allowed) <= 0;
  }
}
