package dev.weft.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The short cuts that only a large table takes. Most rows lie still, and a few hundred small groups
 * change.
 */
class LargeTableTest {
  private static final Map<String, String> KPIS =
      Map.of(
          "sums", "sum(amount), sum(units)",
          "counts", "count(amount), count(*) FILTER (WHERE units > 0)",
          "buyers", "count(DISTINCT buyer), sum(amount), count(*)",
          "fine", "sum(fine)");
  private static final String NEW_ROWS =
      """
      INSERT INTO lines SELECT n, 1000 + (n % 50), nullif(floor(random() * 150), 0), nullif(floor(random() * 4), 3) - 1,
        nullif(floor(random() * 4), 3) - 1, nullif(floor(random() * 4), 3), floor(random() * 1e7)::numeric * 1e17 + floor(random() * 1e12)::numeric * 1e-12
      """;

  @TempDir Path folder;

  @Test
  void aKeyWithNullsStillFindsItsDeletesByRowVersions() {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE lines (region int, id bigint PRIMARY KEY)",
                "INSERT INTO lines SELECT nullif(n % 2, 0), n FROM generate_series(1, 5000) n");
    Project project =
        new Project(folder)
            .define(database, "bronze.lines { source = db, table = lines, key = [id, region] }")
            .run();
    database.execute(
        "DELETE FROM lines WHERE id IN (100, 101)", "INSERT INTO lines VALUES (NULL, 5001)");

    assertThat(project.outcomes().get("lines"))
        .startsWith("incremental +1 ~0 -2")
        .doesNotContain("did not add up");
  }

  @Test
  void aGroupThatOnlyJoinedRowsCanHaveDoesNotStopARun() {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE lines (id bigint PRIMARY KEY, product int, code text, units int)",
                "CREATE TABLE products (product int PRIMARY KEY); INSERT INTO products VALUES (1)",
                "INSERT INTO lines SELECT n, 1, n % 10, 1 FROM generate_series(1, 11000) n",
                "INSERT INTO lines VALUES (0, 2, 'n/a', 1)");
    Project project =
        new Project(folder)
            .define(
                database,
                """
                bronze.lines { source = db, table = lines }
                bronze.products { source = db, table = products }
                kpis.top = "max(units)"
                gold.tops { from = lines, joins = [{ table = products, using = [product], type = inner }]
                            by = ["cast(code AS int) AS n"], kpis = [top] }
                """)
            .run();

    for (String few : List.of("id = 1", "id BETWEEN 1 AND 9")) {
      database.execute("UPDATE lines SET units = units + 1 WHERE " + few);
      project.run();

      Cells.assertSame(
          project.table("gold/tops"),
          database.rows("SELECT code::int, max(units) FROM lines WHERE product = 1 GROUP BY code"));
    }
  }

  @ParameterizedTest
  @CsvSource({"1, could not be followed", "0, emptied"})
  void sumsAreBuiltAnewWhenAChangeFileIsDamaged(int bytesLeft, String reason) throws IOException {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE lines AS SELECT n AS id, 1 AS units FROM generate_series(1, 200000)"
                    + " n",
                "ALTER TABLE lines ADD PRIMARY KEY (id)");
    Project project =
        new Project(folder)
            .define(
                database,
                """
                bronze.lines { source = db, table = lines }
                kpis.pieces = "sum(units)"
                gold.total { from = lines, by = ["id % 2 AS odd"], kpis = [pieces] }
                """)
            .run();
    database.execute("UPDATE lines SET units = 5 WHERE id = 7");
    project.run("--only", "lines");
    try (Stream<Path> files = Files.list(project.pathOf("bronze/lines").resolve("_change_data"))) {
      for (Path file : files.toList()) {
        Files.write(file, new byte[bytesLeft]);
      }
    }

    assertThat(project.outcomes().get("total")).contains(reason);
    assertThat(project.lines("gold/total")).containsExactlyInAnyOrder("0|100000", "1|100004");
  }

  @Test
  void sumsAndCountsFollowByDifferenceAndDeletesAreFoundNearAndFar() {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE lines (id bigint PRIMARY KEY, head int, g int, amount numeric(9, 2),"
                    + " units int, buyer int, fine numeric(38, 12))",
                "CREATE TABLE heads AS SELECT n AS head, n % 2 = 0 AS open FROM generate_series(0,"
                    + " 1100) n; ALTER TABLE heads ADD PRIMARY KEY (head)",
                "INSERT INTO lines SELECT n, n / 1000, 1000, 1, 1, n % 7, 1 FROM generate_series(1,"
                    + " 200000) n",
                "SELECT setseed(0)",
                NEW_ROWS + " FROM generate_series(200001, 200400) n");
    Project project =
        new Project(folder)
            .define(
                database,
                """
                bronze.lines { source = db, table = lines }
                bronze.heads { source = db, table = heads }
                silver.open_lines { from = lines, joins = [{ table = heads, using = [head] }], columns = [id, open], where = "id > 199000" }
                kpis { spend = "sum(amount)", pieces = "sum(units)", priced = "count(amount)", filled = "count_if(units > 0)"
                       buyers = "count(DISTINCT buyer)", line_count = "count(*)", digits = "sum(fine)" }
                gold.sums   { from = lines, by = [g], kpis = [spend, pieces], where = "id % 10 <> 0" }
                gold.counts { from = lines, by = [g], kpis = [priced, filled], where = "id % 10 <> 0" }
                gold.buyers { from = lines, by = [g], kpis = [buyers, spend, line_count], where = "id % 10 <> 0" }
                gold.fine   { from = lines, by = [g], kpis = [digits], where = "id % 10 <> 0" }
                gold.many   { from = lines, by = ["id div 15 AS lot"], kpis = [spend, buyers] }
                kpis.top = "max(amount)"
                gold.tops   { from = lines, by = [g, "concat('u', units) AS size"], kpis = [top] }
                """)
            .run();

    for (int round = 1; round <= 2 * Environment.rounds(); round++) {
      database.execute(
          "SELECT setseed(1.0 / " + round + ")",
          "UPDATE lines SET amount = nullif(floor(random() * 4), 3) - 1, buyer = floor(random() *"
              + " 3) WHERE id > 200000 AND random() < 0.3",
          "UPDATE lines SET g = floor(random() * 170) WHERE id > 200000 AND random() < 0.2",
          "DELETE FROM lines WHERE id > 200000 AND random() < 0.4 OR id = "
              + (round % 2 == 0 ? 7 * round + 1 : 0),
          NEW_ROWS
              + " FROM generate_series(%d, %d) n"
                  .formatted(200_301 + 100 * round, 200_400 + 100 * round),
          "UPDATE heads SET open = NOT open WHERE head IN (199, 1003)");

      Map<String, String> outcomes = project.outcomes();

      assertThat(outcomes.values()).allMatch(outcome -> outcome.startsWith("incremental"));
      assertThat(outcomes.get("lines")).doesNotContain("did not add up").contains("row versions");
      Cells.assertSame(
          project.table("silver/open_lines"),
          database.rows("SELECT id, open FROM lines JOIN heads USING (head) WHERE id > 199000"));
      Cells.assertSame(
          project.table("gold/many"),
          database.rows(
              "SELECT id / 15, sum(amount), count(DISTINCT buyer) FROM lines GROUP BY 1"));
      Cells.assertSame(
          project.table("gold/tops"),
          database.rows("SELECT g, 'u' || units, max(amount) FROM lines GROUP BY 1, 2"));
      KPIS.forEach(
          (table, kpis) ->
              assertThat(project.lines("gold/" + table))
                  .as(table)
                  .containsExactlyInAnyOrderElementsOf(
                      database
                          .texts(
                              "SELECT g, %s FROM lines WHERE id %% 10 <> 0 GROUP BY g"
                                  .formatted(kpis))
                          .stream()
                          .map(
                              row ->
                                  row.stream()
                                      .map(cell -> Objects.toString(cell, "NULL"))
                                      .collect(Collectors.joining("|")))
                          .toList()));
    }
  }

  @Test
  void aDeleteIsFoundAmongUpdatesThatLieFarApart() {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE lines (id bigint PRIMARY KEY, code int, units int)",
                "INSERT INTO lines SELECT n, n, 0 FROM generate_series(1, 5000) n");
    Project project =
        new Project(folder)
            .define(
                database,
                """
                bronze.lines { source = db, table = lines }
                bronze.checked { source = db, table = lines, checks.once { unique = [code] } }
                """)
            .run();

    for (String besides :
        List.of(
            "INSERT INTO lines VALUES (6000, 6000, 0)",
            "DELETE FROM lines WHERE id = 2501; INSERT INTO lines VALUES (6001, 2501, 0)",
            "UPDATE lines SET id = 6002 WHERE id = 77",
            "DELETE FROM lines WHERE id = 78; INSERT INTO lines VALUES (78, 78, 9)",
            "DELETE FROM lines WHERE id IN (79, 4079)")) {
      database.execute("UPDATE lines SET units = units + 1 WHERE id % 250 = 0", besides);

      Map<String, String> outcomes = project.outcomes();
      for (String table : List.of("lines", "checked")) {
        assertThat(outcomes.get(table))
            .as(besides)
            .doesNotContain("did not add up")
            .contains("row versions");
        Cells.assertSame(project.table("bronze/" + table), database.rows("SELECT * FROM lines"));
      }
    }
  }
}
