package dev.weft.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.testing.Database;
import dev.weft.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("quick")
class ScheduleTest {
  private static final String PIPELINE =
      """
      name = %1$s, lake = lake-%1$s, schedule { %2$s }
      sources.erp { url = "jdbc:postgresql://%3$s:5432/erp", password = hunter2, max-connections = 6 }
      bronze.t { source = erp, table = t }
      """;

  @TempDir Path folder;

  @Test
  void aThreeHourlyAndAFourHourlyPipelineMeetEveryTwelveHours() throws IOException {
    String out =
        Project.weft(
                Map.of(),
                "schedule",
                file("three", "cron = \"0 */3 * * *\"", "erp.invalid"),
                file("four", "cron = \"0 */4 * * *\"", "erp.invalid"),
                file("later", "cron = \"30 * * * *\"", "erp.invalid"),
                file("elsewhere", "cron = \"0 * * * *\"", "crm.invalid"))
            .exits(0)
            .out();

    assertThat(out.lines().filter(line -> line.contains(" meet ")))
        .singleElement()
        .asString()
        .matches(
            "three and four meet on weft_erp.invalid_5432 every 12 h, with up to 12 connections;"
                + " next at .*T(00|12):00:00Z");
  }

  @Test
  void aRecordedDurationReplacesTheAssumedOne() {
    Project project =
        new Project(folder)
            .define(
                Database.h2().execute("CREATE TABLE t (id INT)"),
                "bronze.t { source = db, table = t }, schedule.cron = \"0 3 * * *\"");
    assertThat(project.command("schedule").exits(0).out()).contains("an assumed 5 min");
    assertThat(project.run().command("schedule").exits(0).out()).containsPattern("for \\d+ s");
  }

  // The delays are the first eight bytes of each name's SHA-256, modulo 300, as Python gives them.
  @Test
  void jitterIsStableAndTheManifestHoldsNoSecret() throws IOException {
    String schedule = "cron = \"0 3 * * *\", jitter = 5m";
    Project.weft(
            Map.of(),
            "manifest",
            file("a", schedule, "erp.invalid"),
            file("b", schedule, "erp.invalid"),
            "--to",
            folder.toString())
        .exits(0);

    String manifest = Files.readString(folder.resolve("manifest.json"));
    assertThat(new ObjectMapper().readTree(manifest).findValuesAsText("delay_seconds"))
        .containsExactly("234", "46");
    assertThat(manifest).doesNotContain("hunter2", folder.toString());
    assertThat(
            Project.weft(Map.of(), "manifest", folder + "/a.conf", "--to", folder.toString())
                .exits(0)
                .err())
        .contains("the DAG \"b\" will vanish")
        .doesNotContain("\"a\"");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0 3 * *",
        "0 0 3 * * *",
        "61 3 * * *",
        "0 3 30 2 *",
        "daily",
        "0 3-3 * * *",
        "0 3 * * 1/2"
      })
  void aCronThatNeverComesOrIsAmbiguousIsAMistake(String cron) throws IOException {
    assertThat(
            Project.weft(
                    Map.of(),
                    "manifest",
                    file("a", "cron = \"" + cron + "\"", "erp.invalid"),
                    "--to",
                    folder.toString())
                .exits(2)
                .err())
        .contains("a.conf:1: schedule.cron")
        .containsAnyOf("Write minute, hour", "List the values");
  }

  private String file(String name, String schedule, String host) throws IOException {
    return Files.writeString(
            folder.resolve(name + ".conf"), PIPELINE.formatted(name, schedule, host))
        .toString();
  }
}
