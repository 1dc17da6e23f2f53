package dev.weft.run;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.api.RunEvent;
import dev.weft.api.RunOutcome;
import dev.weft.app.Weft;
import dev.weft.spark.Cancellation;
import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Project;
import dev.weft.testing.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("quick")
class RunTest {
  private static final String PIPELINE =
      """
      bronze.lines { source = db, table = lines }
      silver.ratios { from = lines, calculators.ratio = "a / b", description = Quotients }
      gold.total { from = ratios, kpis = [total] }
      gold.other { from = lines, kpis = [n] }
      kpis { total = "sum(ratio) * :factor", n = "count(*)" }
      params.factor { type = int, default = 1 }
      """;

  private final Database database =
      Database.h2()
          .execute(
              "CREATE TABLE lines (id INT PRIMARY KEY, a INT, b INT)",
              "INSERT INTO lines VALUES (1, 6, 3), (2, 8, 2)");
  private Path folder;
  private Project project;

  @BeforeEach
  void define(@TempDir Path temporary) throws IOException {
    folder = Files.createDirectory(temporary.resolve("a [lake] 100% 湖"));
    project = new Project(folder).define(database, PIPELINE);
  }

  @Test
  void aFailedTableKeepsItsVersionAndTheRunIsRecorded() throws IOException {
    project.run("--param", "factor=10", "--param", "run_date=2026-01-31");
    database.execute("INSERT INTO lines VALUES (3, 1, 0)");
    Project.Result result = project.command("run", "--json").exits(1);

    assertThat(result.err())
        .contains("p.conf:3: silver.ratios.calculators.ratio: Division by zero.", "try_divide")
        .doesNotContain("ansi.enabled");
    JsonNode json = new ObjectMapper().readTree(result.out());
    assertThat(json.get("status").asText()).isEqualTo("failed");
    assertThat(
            json.get("tables")
                .valueStream()
                .map(
                    table ->
                        Stream.of("layer", "name", "mode", "inserted", "updated", "deleted")
                            .map(key -> table.get(key).asText())
                            .collect(joining(" "))))
        .containsExactly(
            "bronze lines incremental 1 0 0",
            "silver ratios failed 0 0 0",
            "gold total skipped 0 0 0",
            "gold other incremental 0 1 0");
    assertThat(project.lines("gold/total")).containsExactly("60.0");
    assertThat(project.version("silver/ratios")).isZero();
    assertThat(project.lines("gold/other")).containsExactly("3");
    assertThat(
            Cells.lines(
                project
                    .table("system/runs")
                    .orderBy("started_at")
                    .selectExpr(
                        "status",
                        "parameters.factor",
                        "tables.version",
                        "tables.rows",
                        "tables[0].seconds > 0")))
        .containsExactly(
            "succeeded|10|[0, 0, 0, 0]|[2, 2, 1, 1]|true",
            "failed|1|[1, null, null, 1]|[3, null, null, 1]|true");
  }

  @Test
  void onlyTakesOtherInputsAsStoredAndNeedsNoSource() {
    assertThat(project.command("run", "--only", "total").exits(2).err())
        .contains("silver.ratios is needed");
    project.run("--only", "bronze,ratios");
    database.execute("SHUTDOWN");
    project.run("--only", "gold");
    assertThat(project.lines("gold/total")).containsExactly("6.0");
    assertThat(project.version("bronze/lines")).isZero();
  }

  @Test
  void listenersHearTheRunAndEachTable() {
    List<String> heard = new ArrayList<>();
    project.define(
        database,
        "bronze.lines { source = db, table = lines }\n"
            + "silver.bad { from = lines, where = \"a / (b - b) > 1\" }");
    new Weft(new Cancellation(), System.err::println)
        .run(Weft.Request.of(project.file()), event -> heard.add(event.getClass().getSimpleName()));
    assertThat(heard)
        .contains("TableProgressed")
        .filteredOn(event -> !event.equals("TableProgressed"))
        .containsExactly(
            "RunStarted",
            "TableStarted",
            "TableSucceeded",
            "TableFinished",
            "TableStarted",
            "TableFailed",
            "TableFinished",
            "RunFailed",
            "RunFinished");
  }

  @Test
  void aLakeRefusesAnotherPipelineAndANewerFormat() {
    project.run("--only", "lines");
    assertThat(project.define(database, PIPELINE + "name = other").command("run").exits(2).err())
        .contains("belongs to the pipeline \"test\"");
    SharedSpark.SESSION.sql(
        "ALTER TABLE delta.`%s` SET TBLPROPERTIES ('weft.format' = '2')"
            .formatted(project.pathOf("bronze/lines")));
    assertThat(project.define(database, PIPELINE).command("run").exits(1).err())
        .contains("bronze.lines: is stored in format 2");
  }

  @Test
  void anUnwritableLakeFailsAtOnce() throws IOException {
    Files.writeString(folder.resolve("lake"), "a file in the folder's place");
    assertThat(project.command("run").exits(1).err())
        .startsWith("p.conf:1: lake: cannot write to")
        .contains("choose another lake");
  }

  @Test
  void aKeyThatTheSourceDoesNotEnforceIsChecked() {
    project.define(database, "bronze.lines { source = db, table = lines, key = [b] }").run();
    database.execute("INSERT INTO lines VALUES (3, 1, 2)");
    assertThat(project.command("run").exits(1).err())
        .contains("p.conf:2: bronze.lines.key: the key is not unique: 2 rows have b = 2.");
    assertThat(project.lines("bronze/lines")).hasSize(2);
  }

  @Test
  void aCommitThatCameBetweenIsNotOverwritten() {
    project.run("--only", "lines");
    RunOutcome outcome =
        new Weft(new Cancellation(), System.err::println)
            .run(
                new Weft.Request(
                    project.file(),
                    Map.of(),
                    List.of("lines"),
                    new RunOptions(true, false, false, Optional.empty())),
                event -> {
                  if (event instanceof RunEvent.RunStarted) {
                    project
                        .table("bronze/lines")
                        .write()
                        .format("delta")
                        .mode("append")
                        .save(project.pathOf("bronze/lines").toString());
                  }
                });
    assertThat(outcome.tables().get(0).reason()).contains("another program changed the table");
    assertThat(project.run("--only", "lines").lines("bronze/lines")).hasSize(2);
  }

  @Test
  void onlyTheReaderFeaturesThatATableNeedsAreOn() {
    String tables =
        "bronze.lines { source = db, table = lines }, silver.marked { from = lines,"
            + " deletion-vectors = true }, silver.timed { from = lines }\n";
    project.define(database, tables).run();
    project
        .define(
            database, tables + "silver.timed.calculators.at = \"TIMESTAMP_NTZ'2026-01-01 10:00'\"")
        .run();
    assertThat(
            Stream.of("bronze/lines", "silver/marked", "silver/timed")
                .map(
                    table ->
                        DeltaLog.forTableWithSnapshot(
                                SharedSpark.SESSION, project.pathOf(table).toString())
                            ._2()
                            .protocol()
                            .readerFeatureNames()
                            .mkString(",")))
        .containsExactly("", "deletionVectors", "timestampNtz");
  }
}
