package dev.weft.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.lake.Lake;
import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Problems;
import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

// The last test rewrites a table, whose history the notebooks show.
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DemoTest {
  private static final String LINES =
      """
      WITH d AS (SELECT "requisition_id" r, "line_no" n, sum("quantity") got, sum("rejected_quantity") bad, max("received_on") at FROM "receipts" WHERE "receipt_id" <> 600100 GROUP BY r, n),
      w AS (
        SELECT l."status" status, l."quantity" qty, l."unit_price" price, l."promised_on" promised, m."standard_price" standard, m."category" category,
               p."name" plant, q."requested_on" requested, o."ordered_on" ordered, s."supplier_id" supplier_id, s."name" supplier,
               coalesce(got, 0) got, coalesce(bad, 0) bad, CASE WHEN got >= l."quantity" THEN CASEWHEN(bad = 0 AND at <= l."promised_on", 1e0, 0e0) END otif
        FROM "requisition_lines" l JOIN "requisitions" q ON q."requisition_id" = l."requisition_id" JOIN "plants" p ON p."plant_code" = q."plant_code"
        JOIN "materials" m ON m."material_id" = l."material_id" LEFT JOIN "orders" o ON o."order_id" = l."order_id"
        LEFT JOIN "suppliers" s ON s."supplier_id" = o."supplier_id" LEFT JOIN d ON r = l."requisition_id" AND n = l."line_no")
      """;

  @TempDir static Path demo;
  private static String printed;

  @TempDir Path folder;

  @BeforeAll
  static void runTheDemo() {
    printed = Project.weft(Map.of(), "demo", "--in", demo.toString()).exits(0).out();
  }

  /** The demo's second run has merged into most of its tables. */
  @Test
  void pythonReadsEveryTableAsSparkDoes() throws Exception {
    Project project = new Project(demo);
    List<String> tables =
        PipelineReader.read(demo.resolve("demo.conf"), new Problems()).tables().stream()
            .map(Lake::folderOf)
            .toList();
    JsonNode read = new PythonReaders(demo.resolve("lake")).read(tables);
    assertThat(tables).hasSize(19);
    for (String table : tables) {
      for (String reader : List.of("deltalake", "polars")) {
        Cells.assertSame(project.table(table), PythonReaders.cells(read.get(table).get(reader)));
      }
    }
    assertThat(read.get("gold/supplier_scorecard").at("/comments/spend").asText())
        .isEqualTo("Value of what was ordered. Unit: EUR. Formula: sum(line_value)");
    assertThat(read.get("silver/purchase_lines").get("description").asText())
        .startsWith("One row for each requisition line");
  }

  @Test
  void theNotebooksRun() throws Exception {
    PythonReaders python = new PythonReaders(demo.resolve("lake"));
    assertThat(StringUtils.countMatches(python.execute("control_tower.ipynb"), "image/png"))
        .isEqualTo(5);
    assertThat(python.execute("time_travel.ipynb")).contains("Elmoteka Group", "update_preimage");
  }

  @Order(Integer.MAX_VALUE)
  @Test
  void everyGoldRowEqualsTheSourcesOwnSql() throws IOException {
    assertThat(printed)
        .contains(
            "Norvik Industrial Supply",
            "Try next",
            "16 tables merged",
            "3 tables unchanged",
            "receipts_quarantine: holds 1 row");
    Project project = new Project(demo);
    Database erp = new Database("jdbc:h2:" + demo.resolve("erp"), "", "");
    String today = Cells.lines(project.table("system/runs").select("parameters.run_date")).get(0);

    Cells.assertSame(
        project.table("gold/supplier_scorecard"),
        erp.rows(
            LINES
                + "SELECT supplier_id, supplier, count(*), sum(qty * price), avg(CAST(otif AS"
                + " DOUBLE)), CAST(sum(bad) AS DOUBLE) / sum(got), sum(qty * (price - standard))"
                + " FROM w WHERE status = 'ordered' GROUP BY supplier_id"));
    Cells.assertSame(
        project.table("gold/plant_overview"),
        erp.rows(
            LINES
                + """
                SELECT plant, count(*), sum(qty * price), avg(CAST(days AS DOUBLE)), avg(CAST(otif AS DOUBLE)) FROM (
                  SELECT w.*, (SELECT count(*) FROM SYSTEM_RANGE(0, 40) WHERE DATEADD(DAY, x, requested) < ordered AND ISO_DAY_OF_WEEK(DATEADD(DAY, x, requested)) < 6) days
                  FROM w WHERE status = 'ordered') GROUP BY plant\
                """));
    Cells.assertSame(
        project.table("gold/category_month"),
        erp.rows(
            LINES
                + """
                SELECT category, m, 'FY' || (YEAR(m) + CASEWHEN(MONTH(m) >= 4, 1, 0)) || '-P' || LPAD(MOD(MONTH(m) + 8, 12) + 1, 2, '0'), sum(qty * price), sum(qty * (price - standard))
                FROM (SELECT w.*, DATE_TRUNC(MONTH, ordered) m FROM w WHERE status = 'ordered') GROUP BY category, m\
                """));
    Cells.assertSame(
        project.table("gold/backlog_ageing"),
        erp.rows(
            LINES
                + """
                SELECT plant, CASE WHEN age < 0 THEN 'not due' WHEN age < 31 THEN '0-30' WHEN age < 61 THEN '31-60' WHEN age < 91 THEN '61-90' ELSE '91+' END bucket,
                       count(*), sum((qty - got) * coalesce(price, standard)), max(age)
                FROM (SELECT w.*, DATEDIFF(DAY, coalesce(promised, requested), DATE '%s') age FROM w WHERE status <> 'cancelled' AND got < qty) GROUP BY plant, bucket\
                """
                    .formatted(today)));

    Cells.assertSame(
        project.table("gold/backlog_history"),
        erp.rows(
            LINES
                + "SELECT DATE_TRUNC(MONTH, DATE '%s'), plant, count(*), sum((qty - got) * coalesce(price, standard)) FROM w WHERE status <> 'cancelled' AND got < qty GROUP BY plant"
                    .formatted(today)));
    Cells.assertSame(
        project.table("gold/budget_use").where("category = 'Seals'").drop("budget_used"),
        erp.rows(
            LINES
                + "SELECT category, 300000, sum(qty * price) FROM w WHERE status = 'ordered' AND"
                + " category = 'Seals' GROUP BY category"));

    List<String> broadcast = project.lines("silver/purchase_lines");
    project.write(
        "include \"demo.conf\"\n"
            + "spark { \"spark.sql.autoBroadcastJoinThreshold\" = -1,"
            + " \"spark.sql.shuffle.partitions\" = 4 }");
    assertThat(project.command("run", "--only", "purchase_lines", "--full").exits(0).out())
        .contains("the join with \"suppliers\" is salted", "the join with \"materials\" is salted");
    assertThat(project.lines("silver/purchase_lines"))
        .containsExactlyInAnyOrderElementsOf(broadcast);
  }

  @Test
  void theSamplesAreTheGeneratorsOutput() throws IOException {
    Demo.install(folder, LocalDate.of(2026, 6, 30));
    Database erp = new Database("jdbc:h2:" + folder.resolve("erp"), "", "");
    Path fresh = Files.createDirectories(Path.of("target/data-samples")).toAbsolutePath();
    List<List<String>> tables =
        erp.texts("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'PUBLIC'");
    tables.forEach(
        table ->
            erp.execute(
                "CALL CSVWRITE('%s/%2$s.csv', 'SELECT * FROM \"%2$s\" ORDER BY 1, 2', 'charset=UTF-8')"
                    .formatted(fresh, table.get(0))));
    assertThat(tables)
        .hasSize(7)
        .allSatisfy(
            table ->
                assertThat(Environment.PROJECT.resolve("data-samples/" + table.get(0) + ".csv"))
                    .as("copy the files of " + fresh)
                    .hasSameBinaryContentAs(fresh.resolve(table.get(0) + ".csv")));
  }

  @Test
  void anEditedPipelineIsKept() throws IOException {
    Files.writeString(folder.resolve("demo.conf"), "edited");
    assertThat(Demo.install(folder, LocalDate.of(2026, 6, 30))).hasContent("edited");
  }
}
