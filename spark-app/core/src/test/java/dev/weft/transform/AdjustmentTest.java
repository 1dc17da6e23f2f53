package dev.weft.transform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.plan.Plan;
import dev.weft.plan.ResolvedTable;
import dev.weft.spark.Staging;
import dev.weft.testing.Cells;
import dev.weft.testing.InMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("quick")
class AdjustmentTest {
  private static final String ROWS = "SELECT * FROM VALUES %s AS t(g, n, x)";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sum(n)                                  | true
          count(DISTINCT n)                       | true
          count(*) FILTER (WHERE x > 0)           | true
          sum(x)                                  | false
          max(n)                                  | false
          try_sum(n)                              | false
          sum(n) / count(*)                       | false
          count(DISTINCT n % 2)                   | false
          count(DISTINCT n, g)                    | false
          count(DISTINCT x)                       | false
          """)
  void onlyWhatAddsUpExactlyIsAdjusted(String formula, boolean adjusted) throws IOException {
    InMemory tables = new InMemory(folder).table("lines", ROWS.formatted("(1, 1, 1e0)"));

    assertThat(adjustment(tables, formula).isPresent()).isEqualTo(adjusted);
  }

  /** The input's rows are other ones here, which shows the groups that were computed from it. */
  @Test
  void onlyDoubtfulGroupsAreComputedFromTheirRows() throws IOException {
    InMemory tables =
        new InMemory(folder)
            .table("lines", ROWS.formatted("(1, 100, 0e0), (2, 200, 0e0), (3, 300, 0e0)"));
    Adjustment adjustment = adjustment(tables, "sum(n)").orElseThrow();
    Dataset<Row> removed =
        tables.sql(ROWS.formatted("(1, 2, 0e0), (1, 2, 0e0), (2, 5, 0e0), (3, 5, 0e0)"));
    Change change =
        new Change(
            removed,
            tables.sql(ROWS.formatted("(3, 0, 0e0), (4, NULL, 0e0)")),
            () -> new Input(removed, 0, 0));

    try (Staging staging = new Staging()) {
      assertThat(
              Cells.lines(
                  adjustment.rows(
                      tables.sql(
                          "SELECT * FROM VALUES (1, 5L), (2, 5L), (3, 5L), (5, 0L) AS t(g, k)"),
                      Map.of("lines", change),
                      staging,
                      note -> {})))
          .containsExactlyInAnyOrder("1|1", "2|200", "3|0", "4|NULL", "5|0");
    }
  }

  @Test
  void aLongDecimalKeepsItsLastDigits() throws IOException {
    String kept = "(1, 0.000000000001BD, 0e0)";
    InMemory tables =
        new InMemory(folder)
            .table(
                "lines",
                "SELECT g, n::DECIMAL(38, 12) AS n, x FROM (" + ROWS.formatted(kept) + ")");
    Dataset<Row> removed =
        tables.sql(ROWS.formatted("(1, 12345678901234567890123456.123456789012BD, 0e0)"));
    Change change = new Change(removed, removed.limit(0), () -> new Input(removed, 0, 0));
    Dataset<Row> stored =
        tables.sql("SELECT 1 AS g, 12345678901234567890123456.123456789013BD AS k");

    try (Staging staging = new Staging()) {
      assertThat(
              adjustment(tables, "sum(n)")
                  .orElseThrow()
                  .rows(stored, Map.of("lines", change), staging, note -> {})
                  .first()
                  .getDecimal(1))
          .isEqualByComparingTo("0.000000000001");
    }
  }

  private static Optional<Adjustment> adjustment(InMemory tables, String formula)
      throws IOException {
    Plan plan =
        tables.plan("kpis.k = \"" + formula + "\", gold.t { from = lines, by = [g], kpis = [k] }");
    return Adjustment.of(
        ((ResolvedTable.Derive) plan.resolved().get("t").recipe()).derivation(),
        Map.of("lines", new Input(tables.sql("SELECT * FROM lines"), 1, 1)));
  }
}
