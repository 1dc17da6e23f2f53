package dev.weft.transform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.plan.ResolvedTable;
import dev.weft.spark.Staging;
import dev.weft.testing.Cells;
import dev.weft.testing.InMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TotalsTest {
  // Small groups, of which some end up with no rows, only NULLs, or sums of zero.
  private static final String ROWS =
      """
      SELECT id, nullif(pmod(hash(id, 1), 150), 0) AS g, nullif(pmod(hash(id, 2), 4), 3) - 1 AS n,
        9223372036854775807 - id AS huge, pmod(hash(id, 3), 7) / 8 AS x,
        (nullif(pmod(hash(id, 4), 99999), 3) * 0.01)::DECIMAL(9, 2) AS short,
        (hash(id, 5) * 0.001)::DECIMAL(20, 3) AS fine, date'2026-01-01' + pmod(hash(id, 6), 9) AS day
      FROM range(%d, %d)
      """;

  @TempDir Path folder;

  @ParameterizedTest
  @Tag("quick")
  @ValueSource(
      strings = {
        "sum(x) / count(*)",
        "avg(x)",
        "try_avg(n)",
        "sum(n) / max(n)",
        "median(n)",
        "count(DISTINCT n) / count(DISTINCT id)"
      })
  void whatDoesNotAddUpExactlyHasNoTotals(String formula) throws IOException {
    assertThat(totals(lines(), "g", List.of(formula))).isEmpty();
  }

  @Test
  void ratiosAndAveragesFollowToTheLastDigit() throws IOException {
    assertFollow(
        "g",
        "count_if(n > 0) / count(*)",
        "sum(short) / nullif(sum(n), 0)",
        "try_divide(sum(fine), sum(n) FILTER (WHERE x > 0.5))",
        "avg(n)",
        "avg(short)",
        "avg(fine) FILTER (WHERE n >= 0)",
        "round(avg(huge) / 1e10)",
        "sum(n)");
  }

  @Test
  void aFormulaMayHoldAnyExpression() throws IOException {
    assertFollow(
        "g",
        "CASE WHEN sum(n) BETWEEN 0 AND 1 THEN 'even' WHEN sum(n) IS NULL THEN 'none' END",
        "100 * sum(size(filter(array(n, 1), v -> v > 0))) / count(*)",
        "avg(coalesce(nullif(n, 0), datediff(day, date'2026-01-03')))",
        "try_divide(sum(short), count(DISTINCT day))",
        "transform(array(1, 2), v -> v * count(n))[1]");
  }

  @Test
  void aTableWithoutGroupsKeepsItsRow() throws IOException {
    assertFollow("", "avg(n)", "avg(fine) FILTER (WHERE id < 100)", "sum(n) FILTER (WHERE id < 0)");
  }

  /** The input is never read, unless for the rows that share a distinct value with a change. */
  private void assertFollow(String by, String... formulas) throws IOException {
    InMemory tables = lines();
    Totals totals = totals(tables, by, List.of(formulas)).orElseThrow();
    String select = (by.isEmpty() ? "" : by + ", ") + String.join(", ", formulas);
    Dataset<Row> before = tables.sql(ROWS.formatted(0, 400));
    Dataset<Row> after = tables.sql("SELECT * FROM lines");
    Map<String, Input> inputs =
        inputs(select.contains("DISTINCT") ? after : after.where("raise_error('read') IS NULL"));
    Change change =
        new Change(
            before.where("id < 200"), after.where("id >= 400"), () -> new Input(before, 1, 1));

    try (Staging staging = new Staging()) {
      Dataset<Row> adjusted =
          Adjustment.of(totals.derivation(), inputs)
              .orElseThrow()
              .rows(
                  totals.derivation().rows(inputs(before), note -> {}),
                  Map.of("lines", change),
                  staging,
                  note -> {});

      assertThat(Cells.lines(totals.kpisOf(adjusted)))
          .containsExactlyInAnyOrderElementsOf(
              Cells.lines(tables.sql("SELECT " + select + " FROM lines GROUP BY ALL")));
    }
  }

  private InMemory lines() {
    return new InMemory(folder).table("lines", ROWS.formatted(200, 500));
  }

  private static Map<String, Input> inputs(Dataset<Row> rows) {
    return Map.of("lines", new Input(rows, 1, 1));
  }

  private static Optional<Totals> totals(InMemory tables, String by, List<String> formulas)
      throws IOException {
    List<Integer> numbers = IntStream.range(0, formulas.size()).boxed().toList();
    String body =
        numbers.stream()
                .map(number -> "kpis.k%d = \"%s\"%n".formatted(number, formulas.get(number)))
                .collect(Collectors.joining())
            + "gold.t { from = lines, by = [%s], kpis = %s }"
                .formatted(by, numbers.stream().map(number -> "k" + number).toList());
    return Totals.of(
        ((ResolvedTable.Derive) tables.plan(body).resolved().get("t").recipe()).derivation(),
        inputs(tables.sql("SELECT * FROM lines")));
  }
}
