package dev.weft.observe;

import static java.util.stream.Collectors.joining;

import dev.weft.observe.QueryResult.Heading;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.text.StringEscapeUtils;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;

/** The ways in which {@code sql} prints rows. */
public enum ResultFormat {
  TABLE,
  CSV,
  SPREADSHEET,
  JSON;

  private static final int MOST_TABLE_ROWS = 1_000;
  private static final Pattern SMALL_EXPONENT = Pattern.compile("E-?1?\\d$");
  private static final Pattern FORMULA = Pattern.compile("^[=+\\-@\\t\\r]");

  public void print(QueryResult result, PrintWriter out) {
    switch (this) {
      case TABLE -> table(result, out);
      case CSV, SPREADSHEET -> csv(result, out);
      case JSON -> json(result, out);
    }
  }

  private static void table(QueryResult result, PrintWriter out) {
    List<Heading> headings = result.headings();
    List<List<String>> lines = new ArrayList<>();
    lines.add(headings.stream().map(heading -> shown(heading.name())).toList());
    result
        .first(MOST_TABLE_ROWS + 1)
        .forEachAsText(
            row ->
                lines.add(
                    IntStream.range(0, row.size())
                        .mapToObj(column -> cell(row.get(column), headings.get(column)))
                        .toList()));
    boolean cut = lines.size() > MOST_TABLE_ROWS + 1;
    if (cut) {
      lines.remove(lines.size() - 1);
    }
    int[] widths =
        IntStream.range(0, headings.size())
            .map(
                column ->
                    lines.stream()
                        .mapToInt(line -> Utils.stringHalfWidth(line.get(column)))
                        .max()
                        .orElse(0))
            .toArray();
    lines.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());
    for (List<String> line : lines) {
      StringJoiner cells = new StringJoiner("  ");
      for (int column = 0; column < widths.length; column++) {
        String padding = " ".repeat(widths[column] - Utils.stringHalfWidth(line.get(column)));
        cells.add(
            headings.get(column).isNumber()
                ? padding + line.get(column)
                : line.get(column) + padding);
      }
      out.println(cells.toString().stripTrailing());
    }
    if (cut) {
      out.println("Only the first " + MOST_TABLE_ROWS + " rows are shown; --format csv gives all.");
    }
  }

  // In a column of ratios, 9.2E-4 is easily taken for the largest.
  private static String cell(@Nullable String value, Heading heading) {
    return value != null && heading.isNumber() && SMALL_EXPONENT.matcher(value).find()
        ? new BigDecimal(value).stripTrailingZeros().toPlainString()
        : shown(value);
  }

  // A control character in the data must not reach the terminal as one.
  private static String shown(@Nullable String value) {
    return value == null
        ? "NULL"
        : Pattern.compile("\\p{Cc}")
            .matcher(value)
            .replaceAll(
                match -> Matcher.quoteReplacement(StringEscapeUtils.escapeJava(match.group())));
  }

  private void csv(QueryResult result, PrintWriter out) {
    List<Heading> headings = result.headings();
    // Excel takes a file for UTF-8 only with this mark.
    out.print(this == SPREADSHEET ? "\uFEFF" : "");
    out.println(
        headings.stream().map(heading -> field(heading.name(), true)).collect(joining(",")));
    result.forEachAsText(
        row ->
            out.println(
                IntStream.range(0, row.size())
                    .mapToObj(column -> field(row.get(column), headings.get(column).isText()))
                    .collect(joining(","))));
  }

  /** NULL is an empty field, and empty text a quoted one. */
  private String field(@Nullable String value, boolean isText) {
    if (value == null || value.isEmpty()) {
      return value == null ? "" : "\"\"";
    }
    return StringEscapeUtils.escapeCsv(
        this == SPREADSHEET && isText && FORMULA.matcher(value).find() ? "'" + value : value);
  }

  private static void json(QueryResult result, PrintWriter out) {
    AtomicReference<String> before = new AtomicReference<>("[\n");
    result.forEachAsJson(row -> out.print(before.getAndSet(",\n") + row));
    out.println("[\n".equals(before.get()) ? "[]" : "\n]");
  }
}
