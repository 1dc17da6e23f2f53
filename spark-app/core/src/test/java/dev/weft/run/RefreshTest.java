package dev.weft.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Project;
import dev.weft.testing.SharedSpark;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

/** What makes a run rebuild, merge or rest, and what plan and verify say of it. */
class RefreshTest {
  private static final String PIPELINE =
      """
      bronze { lines { source = db, table = lines }, vendors { source = db, table = vendors } }
      silver.wide { from = lines, joins = [{ table = vendors, using = [vendor] }], columns = ["lines.*", name] }
      gold.spend { from = wide, by = [name], kpis = [total] }
      kpis.total = "sum(amount) * :factor"
      params.factor { type = int, default = 1 }
      """;

  private final Database database =
      Database.postgres()
          .execute(
              """
              CREATE TABLE vendors (vendor int PRIMARY KEY, name text, phone text);
              CREATE TABLE lines (id int PRIMARY KEY, vendor int, amount int);
              INSERT INTO vendors VALUES (1, 'one', ''), (2, 'two', '');
              INSERT INTO lines SELECT n, n % 3, n FROM generate_series(1, 30) n\
              """);
  private Project project;

  @BeforeEach
  void define(@TempDir Path temporary) throws IOException {
    project =
        new Project(Files.createDirectory(temporary.resolve("a [lake] 100% 湖")))
            .define(database.settled(), PIPELINE);
  }

  private Map<String, String> runAndCheck(String... arguments) {
    Map<String, String> outcomes = project.outcomes(arguments);
    Cells.assertSame(
        project.table("gold/spend"),
        database.rows(
            "SELECT name, sum(amount) FROM lines LEFT JOIN vendors USING (vendor) GROUP BY 1"));
    return outcomes;
  }

  @Test
  void aGroupWhoseTextIsNoUtf8IsFollowed(@TempDir Path own) {
    Database codes =
        Database.postgres()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, code bytea, n int)",
                "INSERT INTO t VALUES (1, decode('4dfc', 'hex'), 1)");
    Project latin =
        new Project(own)
            .define(
                codes,
                """
                bronze.t { source = db, table = t }, kpis.total = "sum(n)"
                gold.g { from = t, by = ["CAST(code AS STRING) AS text"], kpis = [total] }
                """)
            .run();
    codes.execute("UPDATE t SET n = 5");

    assertThat(latin.run().table("gold/g").select("total").first().getLong(0)).isEqualTo(5);
  }

  @Test
  void anEditRebuildsExactlyWhatItChangesAndPlanSaysSo() {
    project.run();
    project.define(database, "# A comment.\n" + PIPELINE + "silver.wide.description = Lines");
    assertThat(project.outcomes().values()).allMatch(outcome -> outcome.startsWith("unchanged"));
    assertThat(project.command("plan", "--param", "factor=2").exits(0).out().lines())
        .containsExactly(
            "bronze.lines: unchanged (the source has not changed)",
            "bronze.vendors: unchanged (the source has not changed)",
            "silver.wide: unchanged (no input has changed)",
            "  broadcast, so that no key can be hot: vendors",
            "gold.spend: rebuild (:factor changed)");

    database.execute("UPDATE vendors SET phone = '1'");
    assertThat(project.command("plan").exits(0).out())
        .contains("bronze.vendors: merge (changes found by row versions)", "silver.wide: merge");
    assertThat(runAndCheck().get("wide"))
        .isEqualTo("unchanged +0 ~0 -0: vendors changed, in nothing that it uses");

    database.execute(
        "ALTER TABLE vendors ADD fax text; UPDATE vendors SET name = 'uno' WHERE vendor = 1");
    assertThat(runAndCheck())
        .containsEntry("vendors", "full +2 ~0 -2: its columns changed")
        .containsEntry("wide", "incremental +0 ~10 -0: vendors changed");

    project.define(database, PIPELINE + "silver.wide.where = \"id > 0\"");
    assertThat(runAndCheck())
        .containsEntry("wide", "full +30 ~0 -30: the definition changed")
        .containsEntry("spend", "full +3 ~0 -3: wide was rewritten");
  }

  @Test
  void whatOthersDoToTheLakeIsMended() throws IOException {
    project.run();
    database.execute("INSERT INTO lines VALUES (31, 1, 5)").settled();
    project.run("--only", "bronze");
    project.byHand("bronze/lines", "OPTIMIZE %s");
    assertThat(project.command("verify").exits(3).out())
        .contains(
            "bronze.lines: equals the source",
            "silver.wide: its inputs have moved on: 1 row missing",
            "No table is wrong");
    assertThat(runAndCheck())
        .containsEntry("lines", "unchanged +0 ~0 -0: the source has not changed")
        .containsEntry("wide", "incremental +1 ~0 -0: lines changed");

    project.byHand("silver/wide", "INSERT INTO %1$s SELECT * FROM %1$s WHERE id = 4");
    database.execute("UPDATE lines SET amount = 0 WHERE id = 1");
    assertThat(project.command("verify").exits(3).out())
        .contains(
            "bronze.lines: the source has moved on",
            "different: id = 1 has amount = 1 instead of amount = 0",
            "silver.wide: WRONG",
            "extra: id = 4,",
            "run --full");
    assertThat(project.command("run", "--only", "spend").exits(2).err())
        .contains("silver.wide is needed, and another program changed its rows");
    assertThat(runAndCheck().get("wide")).endsWith("another program changed its rows");

    project.byHand("bronze/lines", "RESTORE %s TO VERSION AS OF 0");
    FileUtils.deleteDirectory(project.pathOf("bronze/vendors").toFile());
    database.execute("UPDATE vendors SET name = 'dos' WHERE vendor = 2");
    assertThat(runAndCheck())
        .containsEntry("lines", "full +31 ~0 -30: another program changed its rows")
        .containsEntry("wide", "full +31 ~0 -31: vendors was made anew");

    database.execute("UPDATE vendors SET name = 'deux' WHERE vendor = 2");
    project.run("--only", "vendors");
    SharedSpark.SESSION.conf().set("spark.databricks.delta.retentionDurationCheck.enabled", false);
    project.byHand("bronze/vendors", "VACUUM %s RETAIN 0 HOURS");
    assertThat(runAndCheck().get("wide"))
        .endsWith("vendors has had its changes vacuumed or emptied");
  }

  @Test
  void onlyRefusesInputsThatAnInterruptedRunLeftAtDifferentMoments() {
    String refusal =
        "silver.wide needs bronze.lines and bronze.vendors, which an interrupted run left at"
            + " different moments";
    project.run("--only", "bronze,wide");
    database.execute("UPDATE lines SET amount = 0 WHERE id = 1; DELETE FROM vendors");
    project.command("run", "--only", "bronze").exits(1);
    assertThat(project.command("run", "--only", "spend").exits(2).err())
        .contains(refusal.replace("silver.wide", "gold.spend"));
    assertThat(project.command("run", "--only", "wide").exits(2).err()).contains(refusal);
    project.define(
        database,
        PIPELINE
            + """
            bronze.late { source = db, query = "SELECT 1 AS id", key = [id] }
            scripts.fetch { shell = "true", before = [late] }
            silver.later { from = wide, joins = [{ table = late, using = [id] }] }
            """);
    assertThat(project.command("run", "--only", "fetch,late,later").exits(2).err())
        .contains(refusal.replace("wide", "later"));
    project.define(database, PIPELINE);

    project.run("--only", "bronze", "--allow-shrink");
    database.execute("UPDATE lines SET amount = 0 WHERE id = 2");
    project.run("--only", "lines").command("plan", "--only", "wide").exits(0);

    // A run that is killed leaves its commits, and no record.
    project.byHand("system/runs", "DELETE FROM %s WHERE tables[0].version = 2");
    assertThat(project.command("plan", "--only", "wide").exits(2).err()).contains(refusal);
  }

  @Test
  void deletionVectorsCanBeTurnedOnWhileRowsChange() {
    project.run();
    project.define(database, PIPELINE + "bronze.lines.deletion-vectors = true");
    for (int id = 1; id <= 2; id++) {
      database.execute("DELETE FROM lines WHERE id = " + id);
      assertThat(runAndCheck().get("lines")).startsWith("incremental +0 ~0 -1");
    }
    assertThat(project.pathOf("bronze/lines")).isDirectoryContaining("glob:**/deletion_vector_*");
  }

  @Test
  void smallFilesAreFoldedAndAnExpiredLogRebuilds() throws IOException {
    project.define(database, PIPELINE + "bronze.lines.deletion-vectors = true").run();
    for (int run = 1; run <= 10; run++) {
      database.execute("UPDATE lines SET amount = 0 WHERE id = " + run).settled();
      project.run("--only", "lines");
    }
    assertThat(project.table("bronze/lines").inputFiles().length).isLessThan(8);
    assertThat(project.table("system/runs").inputFiles().length).isLessThan(8);
    assertThat(project.table("system/runs").select("run_id").as(Encoders.STRING()).collectAsList())
        .hasSize(11)
        .doesNotHaveDuplicates();

    // After a checkpoint, Delta may clean up what is before it.
    DeltaLog log =
        DeltaLog.forTable(
            SharedSpark.SESSION,
            new org.apache.hadoop.fs.Path(project.pathOf("bronze/lines").toString()));
    log.checkpoint(log.update(false, Option.empty(), Option.empty()), Option.empty());
    for (File file :
        project
            .pathOf("bronze/lines/_delta_log")
            .toFile()
            .listFiles((parent, name) -> name.startsWith("0".repeat(19)))) {
      Files.delete(file.toPath());
    }
    assertThat(runAndCheck())
        .containsEntry("lines", "unchanged +0 ~0 -0: the source has not changed")
        .containsEntry("wide", "full +30 ~0 -30: lines no longer has its log from version 0");
  }

  @Test
  void whatCannotBeFollowedIsRebuiltWithItsReason() {
    project
        .define(
            database,
            PIPELINE
                + """
                silver.both { from = lines, joins = [{ table = vendors, using = [vendor], type = full }] }
                silver.ranked { from = lines, calculators.place = "rank() OVER (ORDER BY amount DESC)" }
                silver.drawn { from = vendors, calculators.lot = "rand()" }
                silver.dated { from = vendors, calculators.today = ":run_date" }
                """)
        .run("--param", "run_date=2026-01-01");
    assertThat(project.command("check").exits(0).err())
        .contains("p.conf:10: silver.dated: warning: uses :run_date")
        .hasLineCount(2);
    assertThat(project.command("verify").exits(0).out())
        .contains("silver.dated: equals a rebuild", "silver.drawn: not compared");

    database.execute("UPDATE lines SET amount = 99 WHERE id = 1");
    assertThat(runAndCheck("--param", "run_date=2026-01-02"))
        .containsEntry("both", "full +30 ~0 -30: lines changed, and it has a full join")
        .containsEntry("ranked", "full +30 ~0 -30: lines changed, and it has a window function")
        .containsEntry("drawn", "full +2 ~0 -2: an expression is not deterministic")
        .containsEntry("dated", "full +2 ~0 -2: :run_date changed");
  }

  @Test
  void aFullJoinOfTwoNullGroupsIsFollowedRightly() {
    database.execute(
        "UPDATE lines SET vendor = NULL WHERE vendor = 0; INSERT INTO vendors SELECT n, '', '' FROM"
            + " generate_series(3, 30) n");
    project
        .define(
            database,
            PIPELINE
                + """
                kpis.n = "count(*)"
                silver.spent { from = lines, by = [vendor], kpis = [total] }
                silver.counted { from = lines, by = [vendor], kpis = [n] }
                silver.both { from = spent, joins = [{ table = counted, using = [vendor], type = full }], columns = ["spent.*", n] }
                gold.report { from = both, joins = [{ table = vendors, using = [vendor] }], columns = [total, n, name] }
                """)
        .run("--only", "bronze,spent,counted,both,report");
    database.execute("UPDATE lines SET amount = 100 WHERE id = 3");

    assertThat(project.outcomes("--only", "bronze,spent,counted,both,report").get("report"))
        .startsWith("incremental");
    Cells.assertSame(
        project.table("gold/report").select("total", "n", "name"),
        database.rows(
            """
            SELECT total, n, name FROM (SELECT vendor, sum(amount) total FROM lines GROUP BY 1) spent
            FULL JOIN (SELECT vendor, count(*) n FROM lines GROUP BY 1) counted ON spent.vendor = counted.vendor
            LEFT JOIN vendors ON spent.vendor = vendors.vendor
            """));
  }

  @Test
  void aGroupedTableUsesOnlyTheColumnsThatItNames() {
    project
        .define(
            database,
            PIPELINE
                + "kpis.n = \"count(*)\", gold.by_name { from = vendors, by = [name], kpis = [n] }")
        .run("--only", "vendors,by_name");
    database.execute("UPDATE vendors SET phone = '1'");
    assertThat(project.outcomes("--only", "vendors,by_name").get("by_name"))
        .endsWith("in nothing that it uses");
  }

  @Test
  void theCostDecidesAndTheGuardStillHolds() {
    database.execute(
        "ALTER TABLE vendors DROP CONSTRAINT vendors_pkey; INSERT INTO lines SELECT n, 1, 1 FROM"
            + " generate_series(100, 110000) n");
    project
        .define(database, PIPELINE + "spark { \"spark.sql.leafNodeDefaultParallelism\" = 1 }")
        .run();

    database.execute("UPDATE lines SET amount = 2 WHERE id % 5000 = 0");
    assertThat(project.command("run").exits(0).out())
        .contains(
            "silver.wide: rewrote 109,931 rows to change 22; deletion-vectors = true would have"
                + " saved that");
    assertThat(runAndCheck().get("spend")).startsWith("unchanged");
    database.execute("UPDATE lines SET amount = 3 WHERE id IN (1, 2)");
    assertThat(runAndCheck().get("spend")).startsWith("incremental +0 ~2 -0");
    database.execute("UPDATE vendors SET name = 'uno' WHERE vendor = 1");
    assertThat(runAndCheck().get("wide"))
        .endsWith("109,911 rows are affected, so rebuilding is cheaper");

    database.execute("INSERT INTO vendors VALUES (2, 'twin', '')");
    assertThat(project.command("run").exits(1).err())
        .contains("joining \"vendors\" would multiply rows");
  }

  @Test
  void changesThatSparkWouldCallEqualAreWritten() {
    database.execute(
        "CREATE TABLE odd AS SELECT n id, 0::float8 f, ARRAY[1, NULL] a, '2026-01-01'::timestamp at"
            + " FROM generate_series(1, 3) n; ALTER TABLE odd ADD PRIMARY KEY (id)");
    project
        .define(
            database,
            "bronze.odd { source = db, table = odd }, silver.t { from = odd, columns = [f, a],"
                + " calculators.m = \"map('at', at)\" }")
        .run();
    database.execute(
        "UPDATE odd SET f = '-0' WHERE id = 1; UPDATE odd SET a = ARRAY[NULL, 1] WHERE id = 2;"
            + " UPDATE odd SET at = at + '1 microsecond' WHERE id = 3");

    assertThat(project.outcomes().values())
        .allMatch(outcome -> outcome.startsWith("incremental +0 ~3 -0"));
    assertThat(project.lines("silver/t"))
        .containsExactlyInAnyOrder(
            "-0.0|[1, null]|{at -> 2026-01-01 00:00:00}|1",
            "0.0|[null, 1]|{at -> 2026-01-01 00:00:00}|2",
            "0.0|[1, null]|{at -> 2026-01-01 00:00:00.000001}|3");
  }
}
