package dev.weft.script;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.failsafe.Failsafe;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Table;
import dev.weft.plan.Phases;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import dev.weft.testing.WeftProcess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptsTest {
  private static final String HOSTILE = "'; DROP TABLE x; $(touch y)";
  private static final String STUBBORN =
      """
      bronze.x { source = db, table = x }
      scripts.stubborn { before = [x], %s shell = '''
        trap '' TERM
        echo $$ >> pids
        sh -c 'echo $$ >> pids; exec sleep 600' &
        (setsid sh -c 'echo $$ >> pids; exec sleep 600' &)
        env -i sh -c 'echo $$ >> pids; exec /bin/sleep 600' &
        wait''' }
      """
          .replace("'''", "\"\"\"");

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "mariadb", "h2"})
  void whatAScriptWritesIsReadBackAndAParameterStaysText(String kind) throws IOException {
    Database database =
        kind.equals("h2")
            ? Database.h2()
            : kind.equals("postgres") ? Database.postgres() : Database.mariadb();
    database.execute("CREATE TABLE x (id INT PRIMARY KEY, note VARCHAR(99))");
    Files.writeString(
        folder.resolve("more.py"),
        "import os\n"
            + "with open('got.csv', 'a') as f:\n"
            + "    f.write('python,' + os.environ['WEFT_PARAM_NOTE'])\n");
    Project project =
        new Project(folder)
            .define(
                database,
                """
                params.note.type = text
                scripts {
                  write { source = db, sql = "INSERT INTO x VALUES (1, :note)", before = [x] }
                  again { source = db, sql = ["CREATE TABLE back (note VARCHAR(99))", "INSERT INTO back SELECT note FROM x"], after = [noted], before = [back] }
                  shell { shell = "printf 'by,note\\nshell,%s\\n' \\"$WEFT_PARAM_NOTE\\" > got.csv", after = [again] }
                  python { python = more.py, after = [shell], before = [got] }
                }
                bronze { x { source = db, table = x, where = "note = :note" }, back { source = db, table = back }, got.file = got.csv }
                silver.noted.sql = "SELECT :note AS note FROM x WHERE note = :note"
                """);
    assertThat(project.command("check", "--param", "note=").exits(0).err())
        .contains("bronze.back.table: warning: left out", "got.csv does not exist");
    assertThat(project.command("run", "--param", "note=" + HOSTILE).exits(0).out())
        .contains("4 scripts succeeded");

    assertThat(project.lines("silver/noted")).containsExactly(HOSTILE);
    assertThat(project.lines("bronze/back")).containsExactly(HOSTILE);
    assertThat(project.lines("bronze/got"))
        .containsExactly("shell|" + HOSTILE, "python|" + HOSTILE);
    assertThat(database.texts("SELECT note FROM x")).containsExactly(List.of(HOSTILE));
    assertThat(folder.resolve("y")).doesNotExist();
  }

  @Test
  void aFailedScriptSkipsWhatWaitsAndItsOutputIsBoundedAndMasked() throws IOException {
    Database database = Database.postgres().execute("CREATE TABLE x (id INT)");
    Project project =
        new Project(folder)
            .define(
                database,
                """
                bronze { x { source = db, table = x }, free { source = db, table = x } }, silver.s.from = x
                scripts.noisy { shell = "echo key$API_TOKEN >&2; seq 100000; head -c 3000000 /dev/zero | tr '\\\\0' z; exit 7", env.API_TOKEN = "s3cr3t-value", before = [x] }
                scripts.later { shell = "touch later", after = [s] }
                scripts.half { source = db, sql = ["INSERT INTO x VALUES (1)", "SELECT 1 / 0"] }
                """);
    Project.Result result = project.command("run", "--json").exits(1);
    assertThat(result.err())
        .contains(
            "scripts.noisy: | key***",
            "(99,782 lines are left out)",
            "| 100000",
            "p.conf:3: scripts.noisy.shell: ended with the exit code 7",
            "silver.s: skipped: scripts.noisy failed",
            "scripts.later: skipped: scripts.noisy failed",
            "p.conf:5: scripts.half.sql: the database says: division by zero",
            "1 table built")
        .doesNotContain("s3cr3t")
        .hasSizeLessThan(20_000);
    assertThat(new ObjectMapper().readTree(result.out()).get("scripts").findValuesAsText("status"))
        .containsExactly("failed", "failed", "skipped");
    assertThat(folder.resolve("later")).doesNotExist();
    assertThat(database.texts("SELECT * FROM x")).isEmpty();
    project.command("status").exits(0);
  }

  @Test
  void aScriptMayMakeTheDatabaseItself() {
    String file =
        """
        name = test, lake = lake, sources.db.url = "jdbc:sqlite:made.db", bronze.x { source = db, table = x }
        scripts.make.shell = "touch made.db"
        scripts.fill { source = db, after = [make], before = [x], sql = %s }
        """;
    Project project =
        new Project(folder)
            .write(file.formatted("\"CREATE TABLE x (n TEXT); INSERT INTO x VALUES ('a;b')\""));
    assertThat(project.command("run").exits(2).err()).contains("holds several statements");
    project
        .write(file.formatted("[\"CREATE TABLE x (n TEXT);\", \"INSERT INTO x VALUES ('a;b')\"]"))
        .run();
    assertThat(project.lines("bronze/x")).containsExactly("a;b");
  }

  @Test
  void aTimeoutEndsAStatement() {
    Database database = Database.postgres().execute("CREATE TABLE x (id INT)");
    Project project =
        new Project(folder)
            .define(
                database,
                "bronze.x { source = db, table = x }\n"
                    + "scripts.slow { source = db, sql = \"SELECT pg_sleep(600)\", timeout = 1s,"
                    + " before = [x] }");
    assertThat(project.command("run").exits(1).err()).contains("p.conf:3: scripts.slow.timeout");
    Environment.await(
        () ->
            database
                .texts(
                    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND"
                        + " wait_event = 'PgSleep'")
                .isEmpty());
  }

  @Test
  @Tag("alone")
  void noProcessOutlivesAStopOrATimeout() throws Exception {
    Database database = Database.postgres().execute("CREATE TABLE x (id INT)");
    Project project = new Project(folder).define(database, STUBBORN.formatted(""));
    File pids = folder.resolve("pids").toFile();
    try (WeftProcess weft = WeftProcess.start(folder, Map.of(), "run", project.file().toString())) {
      Environment.await(() -> pids.exists() && living(pids) == 4);
      weft.process().destroy();
      Thread.sleep(5_000);
      assertThat(living(pids)).isZero();
      assertThat(weft.exitCode()).isEqualTo(1);
    }
    assertThat(
            project
                .define(database, STUBBORN.formatted("timeout = 2s,"))
                .command("run")
                .exits(1)
                .err())
        .contains("scripts.stubborn.timeout");
    assertThat(Files.readAllLines(pids.toPath())).hasSize(8);
    assertThat(living(pids)).isZero();
  }

  // A killed process that nothing has reaped yet has no command.
  private static long living(File pids) {
    return Failsafe.none().get(() -> Files.readAllLines(pids.toPath())).stream()
        .flatMap(
            pid ->
                ProcessHandle.of(Long.parseLong(pid))
                    .flatMap(process -> process.info().command())
                    .stream())
        .count();
  }

  @Test
  void theOrderIsCheckedAndKeptUnderAScheduler() throws IOException {
    Database database = Database.h2().execute("CREATE TABLE x (id INT)");
    String tables =
        "schedule.cron = \"0 3 * * *\", bronze { a { source = db, table = x }, b { source = db,"
            + " table = x } }, gold.g.from = a\n";
    Project project = new Project(folder);
    assertThat(
            project
                .define(
                    database,
                    tables
                        + "scripts { s { shell = x, after = [g], before = [a, c] }, b { source ="
                        + " db, sql = \"CALL f(:p)\" } }")
                .command("check")
                .exits(2)
                .err())
        .contains(
            "makes a cycle: bronze.a would come both before and after scripts.s",
            "unknown table or script \"c\"",
            "has the name of a table",
            "undefined parameter :p");
    Map.of(
            "s { shell = x, before = [a] }, t { shell = x, after = [gold] }",
                "[[\"bronze.a\",\"bronze.b\",\"scripts.s\"], [\"gold.g\",\"scripts.t\"]]",
            "s { shell = x, after = [g], before = [b] }",
                "[[\"bronze.a\",\"bronze.b\",\"gold.g\",\"scripts.s\"]]")
        .forEach(
            (scripts, tasks) -> {
              project
                  .define(database, tables + "scripts { " + scripts + " }")
                  .command("manifest", "--to", folder.toString())
                  .exits(0);
              assertThat(
                      Failsafe.none()
                          .get(
                              () ->
                                  new ObjectMapper()
                                      .readTree(folder.resolve("manifest.json").toFile()))
                          .findValues("tables"))
                  .hasToString(tasks);
            });
    Pipeline pipeline =
        PipelineReader.read(
            project
                .define(
                    database,
                    tables
                        + "bronze.c { source = db, table = x }, scripts.s { shell = x, after = [g],"
                        + " before = [b] }")
                .file(),
            new Problems());
    assertThat(
            new Phases(pipeline, new Problems())
                .inOrder().stream().map(phase -> phase.tables().stream().map(Table::name).toList()))
        .containsExactly(List.of("a", "g"), List.of("b", "c"));
  }
}
