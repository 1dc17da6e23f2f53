package dev.weft.lake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Opens the lakes that released versions made, and goes on from them. Never make such a lake again:
 * a new format gets a new one, and its number here.
 */
@Tag("quick")
class CompatibilityTest {
  private static final String BY_VENDOR =
      "SELECT v.\"name\", sum(\"amount\"), count(*) FROM \"lines\" l JOIN \"vendors\" v ON v.\"id\""
          + " = \"vendor_id\" WHERE \"amount\" > 0 GROUP BY v.\"name\"";

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = "format-1")
  void aReleasedLakeOpensWholeAndGoesOnIncrementally(String name) throws Exception {
    Path fixture =
        Environment.PROJECT.resolve("spark-app/core/src/test/compatibility").resolve(name);
    FileUtils.copyDirectory(fixture.toFile(), folder.toFile());
    Environment.execute(
        new ProcessBuilder("tar", "-xzf", "lake.tar.gz").directory(folder.toFile()));
    Database source =
        new Database("jdbc:h2:" + folder.resolve("erp"), "", "")
            .execute(Files.readString(folder.resolve("first.sql")));
    Project project = new Project(folder);
    String query = "SELECT vendor, spend, line_count FROM by_vendor";
    List<List<String>> first = source.rows(BY_VENDOR);
    source.execute(Files.readString(folder.resolve("second.sql")));

    assertThat(
            project
                .command("sql", query, "--as-of=first", "--format=csv")
                .exits(0)
                .out()
                .lines()
                .skip(1)
                .map(line -> List.of(line.split(","))))
        .containsExactlyInAnyOrderElementsOf(first);
    project.command("verify").exits(0);
    assertThat(project.outcomes("--param=run_date=2026-02-10").values())
        .hasSize(8)
        .allMatch(outcome -> outcome.startsWith("unchanged"));

    source.execute(
        "UPDATE \"lines\" SET \"amount\" = 7 WHERE \"id\" IN (1, 5)",
        "DELETE FROM \"lines\" WHERE \"id\" = 2",
        "UPDATE \"vendors\" SET \"name\" = 'Cora' WHERE \"id\" = 3");
    Map<String, String> outcomes = project.outcomes("--param=run_date=2026-02-11");
    assertThat(outcomes.remove("budget")).startsWith("unchanged");
    assertThat(outcomes.values()).allMatch(outcome -> outcome.startsWith("incremental"));
    Cells.assertSame(project.table("gold/by_vendor"), source.rows(BY_VENDOR));
    Cells.assertSame(
        project
            .table("gold/by_month")
            .where("snapshot_date = '2026-01-01'")
            .select("vendor", "spend", "line_count"),
        first);
    assertThat(project.lines("silver/purchases_quarantine")).isEmpty();
    assertThat(project.table("system/runs").count()).isEqualTo(4);
    assertThat(project.command("status").exits(0).out()).contains("by_vendor");
    project.command("verify").exits(0);
  }
}
