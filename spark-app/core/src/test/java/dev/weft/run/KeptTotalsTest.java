package dev.weft.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Ratios and averages over a large input, which follow its changes through their totals. */
class KeptTotalsTest {
  private static final String PIPELINE =
      """
      bronze.lines { source = db, table = lines }
      kpis { late = "%s", mean = "avg(units)" }
      gold.shares { from = lines, by = [g], kpis = [late, mean]
                    calculators.days = "business_days(date'2026-01-05', date'2026-01-05' + units)" }
      """;
  private static final String LATE = "count_if(days > 1) / count(*)";

  @TempDir Path folder;
  private Database database;
  private Project project;
  private File totals;
  private int changes;

  @BeforeEach
  void load() {
    database =
        Database.postgres()
            .execute(
                "CREATE TABLE lines (id bigint PRIMARY KEY, g int, units int)",
                "INSERT INTO lines SELECT n, nullif(n / 100, 7), nullif(n % 7 % 5, 4) FROM"
                    + " generate_series(1, 210000) n");
    project = new Project(folder).define(database, PIPELINE.formatted(LATE)).run();
    totals = project.pathOf("gold/shares").resolve("_totals").toFile();
  }

  @Test
  void aChangeReadsNoneOfTheInputsRows() throws IOException {
    for (int round = 0; round < 2; round++) {
      change();
      project.run("--only", "lines");
      File hidden = folder.resolve("hidden").toFile();
      File lines = project.pathOf("bronze/lines").toFile();
      for (File file : FileUtils.listFiles(lines, new String[] {"parquet"}, false)) {
        FileUtils.moveFileToDirectory(file, hidden, true);
      }

      assertThat(project.outcomes("--only", "shares").get("shares")).startsWith("incremental");

      assertEqualsTheSource();
      assertThat(totalsFiles()).hasSize(1);
      FileUtils.copyDirectory(hidden, lines);
      FileUtils.deleteDirectory(hidden);
      project.command("maintain").exits(0);
    }
    project.command("verify").exits(0);
  }

  @Test
  void totalsThatAreOldLostOrDamagedDoNoHarm() throws IOException {
    File old = folder.resolve("old").toFile();
    FileUtils.copyDirectory(totals, old);
    assertFollowsAChange("incremental");

    FileUtils.deleteDirectory(totals);
    FileUtils.copyDirectory(old, totals);
    assertFollowsAChange("incremental");

    Files.delete(totalsFiles().iterator().next().toPath());
    assertFollowsAChange("incremental");

    Files.write(totalsFiles().iterator().next().toPath(), new byte[0]);
    assertFollowsAChange("incremental");

    Files.write(totalsFiles().iterator().next().toPath(), new byte[] {1});
    assertFollowsAChange("could not be followed");
    assertFollowsAChange("incremental");

    project.define(database, PIPELINE.formatted("max(days)")).run();
    assertThat(totals).doesNotExist();
  }

  private void assertFollowsAChange(String how) {
    change();
    assertThat(project.outcomes().get("shares")).contains(how);
    assertEqualsTheSource();
  }

  /** A group goes, one comes, one is left with NULLs alone, and others change. */
  private void change() {
    changes++;
    database.execute(
        "DELETE FROM lines WHERE g = " + (100 + changes),
        "UPDATE lines SET g = -g WHERE g = " + (200 + changes),
        "UPDATE lines SET units = NULL WHERE g = " + (300 + changes),
        "UPDATE lines SET units = (units + 1) % 4 WHERE id % 97 = " + changes);
  }

  private Collection<File> totalsFiles() {
    return FileUtils.listFiles(totals, new String[] {"parquet"}, true);
  }

  private void assertEqualsTheSource() {
    Cells.assertSame(
        project.table("gold/shares"),
        database.rows(
            "SELECT g, count(*) FILTER (WHERE units > 1) / count(*)::float8,"
                + " sum(units)::float8 / count(units) FROM lines GROUP BY g"));
  }
}
