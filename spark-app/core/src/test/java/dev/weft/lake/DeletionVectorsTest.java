package dev.weft.lake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Project;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Delta's own reader, which trusts a file's statistics, sees what the source has. */
class DeletionVectorsTest {
  private static final String TABLE =
      "bronze.lines { source = db, table = lines, deletion-vectors = true }";

  @TempDir Path folder;

  @Test
  void marksAddUpAndTheEndsOfAFileAreNoLongerItsValues() {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE lines (id int PRIMARY KEY, units int)",
                "INSERT INTO lines SELECT n, 1 FROM generate_series(1, 300000) n",
                "ANALYZE lines");
    // More readers would write eight small files, which the first merge folds together.
    Project project =
        new Project(folder).define(database, "sources.db.max-connections = 3\n" + TABLE).run();
    String[] first = project.table("bronze/lines").inputFiles();

    for (String change :
        List.of(
            "DELETE FROM lines WHERE id IN (1, 300000); INSERT INTO lines VALUES (400000, 1)",
            // The only row of its file.
            "DELETE FROM lines WHERE id IN (2, 400000)",
            // More rows than one task marks.
            "UPDATE lines SET units = 2 WHERE id % 7 < 3")) {
      database.execute(change);
      project.run();

      Cells.assertSame(
          project.table("bronze/lines").selectExpr("min(id)", "max(id)", "count(*)"),
          database.rows("SELECT min(id), max(id), count(*) FROM lines"));
      Cells.assertSame(
          project.table("bronze/lines").selectExpr("sum(bigint(id) * units)"),
          database.rows("SELECT sum(id * units) FROM lines"));
      assertThat(project.table("bronze/lines").inputFiles()).contains(first);
    }
  }

  @Test
  void aLongDecimalKeyIsStillFoundInItsFile() {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE lines (id numeric(24, 2) PRIMARY KEY)",
                "INSERT INTO lines SELECT 1e20 + n + 0.25 FROM generate_series(1, 5) n");
    Project project = new Project(folder).define(database, TABLE).run();
    database.execute("DELETE FROM lines WHERE id = 1e20 + 1.25");
    project.run();

    assertThat(Cells.lines(project.table("bronze/lines").where("id > 100000000000000000005")))
        .containsExactly("100000000000000000005.25");
  }
}
