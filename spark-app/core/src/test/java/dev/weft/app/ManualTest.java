package dev.weft.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the examples of the manual's pages on files and flows, as they are written there. */
class ManualTest {
  private static final Pattern EXAMPLE = Pattern.compile("(?s)```hocon\n(.*?)```");

  @TempDir Path folder;

  @Test
  void theExamplesGiveWhatTheSourcesOwnSqlGives() throws IOException {
    Demo.install(folder, LocalDate.of(2026, 6, 30));
    Files.writeString(
        Files.createDirectory(folder.resolve("rates")).resolve("june.csv"),
        "code,货币,from\n156,人民币,01/06/2026\n",
        Charset.forName("GBK"));
    StringBuilder file = new StringBuilder("include \"demo.conf\"\n");
    for (String page : List.of("files", "flows")) {
      EXAMPLE
          .matcher(Files.readString(Environment.PROJECT.resolve("docs/" + page + ".md")))
          .results()
          .forEach(example -> file.append(example.group(1)));
    }
    Project project = new Project(folder).write(file.toString());
    String[] arguments = {"--param=run_date=2026-07-01", "--only=bronze,silver,weekly_backlog"};
    assertThat(project.command("run", arguments).exits(0).out())
        .contains("branches.by_size drops", "the check \"one_line\" fails for");
    Demo.passADay(folder);
    assertThat(project.outcomes(arguments).get("ranked")).startsWith("incremental");

    assertThat(project.lines("bronze/plan")).hasSize(6).contains("Seals|300000");
    assertThat(project.lines("bronze/rates")).containsExactly("156|人民币|2026-06-01|june.csv");
    assertThat(
            Cells.lines(
                project
                    .table("silver/all_orders")
                    .where("order_id = 450001")
                    .select("currency", "_weft_input")))
        .containsExactlyInAnyOrder("EUR|orders", "DEM|old_orders");
    assertThat(Cells.lines(project.table("gold/weekly_backlog").select("snapshot_date")))
        .hasSize(4)
        .containsOnly("2026-06-29");
    Database erp = new Database("jdbc:h2:" + folder.resolve("erp"), "", "");
    String lines =
        """
        WITH l AS (SELECT l."requisition_id" r, "line_no" n, "plant_code" plant, "quantity" * "unit_price" v,
          "unit_price" IS NULL OR "unit_price" < 1.08 * "standard_price" fair
          FROM "requisition_lines" l JOIN "materials" m ON m."material_id" = l."material_id"
          JOIN "requisitions" q ON q."requisition_id" = l."requisition_id")
        """;
    Map.of(
            "purchase_lines_quarantine", "NOT fair",
            "large_lines", "fair AND v > 5000",
            "small_lines", "fair AND v <= 5000")
        .forEach(
            (table, condition) ->
                Cells.assertSame(
                    project.table("silver/" + table).select("requisition_id", "line_no"),
                    erp.rows(lines + "SELECT r, n FROM l WHERE " + condition)));
    Cells.assertSame(
        project.table("silver/ranked").select("requisition_id", "line_no", "place"),
        erp.rows(
            lines
                + "SELECT r, n, rank() OVER (PARTITION BY plant ORDER BY v DESC NULLS LAST) FROM l"
                + " WHERE fair"));
  }
}
