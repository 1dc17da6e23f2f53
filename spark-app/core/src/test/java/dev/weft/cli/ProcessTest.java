package dev.weft.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.app.Demo;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import dev.weft.testing.SparkSubmit;
import dev.weft.testing.WeftProcess;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What only a process of its own can show. bin/test builds the jar first. */
class ProcessTest {
  @TempDir Path folder;

  @Test
  void theJarRunsTheDemoUnderStockSparkSubmit() throws Exception {
    Path file = Demo.install(folder, LocalDate.of(2026, 6, 30));

    // Many clusters have this in their defaults.
    String kryo = "spark.serializer=org.apache.spark.serializer.KryoSerializer";
    JsonNode outcome = SparkSubmit.run(file, "--master", "local[2]", "--conf", kryo);
    assertThat(outcome.get("status").asText()).isEqualTo("succeeded");
    assertThat(new Project(folder).table("gold/plant_overview").count()).isEqualTo(4);
  }

  @Test
  void sigtermStopsTheSourcesQueryAndTheRun() throws Exception {
    Database database = Database.postgres();
    Project project =
        new Project(folder)
            .define(
                database,
                "bronze.slow { source = db, query = \"SELECT pg_sleep(600)::text AS x\" }");
    try (WeftProcess weft = WeftProcess.start(folder, Map.of(), "run", project.file().toString())) {
      Environment.await(() -> database.weftSessions("wait_event = 'PgSleep'") == 1);
      weft.signal("TERM");

      assertThat(weft.exitCode()).isEqualTo(1);
      assertThat(weft.output()).containsIgnoringCase("cancelled").doesNotContain("\tat ");
    }
    Environment.await(() -> database.weftSessions("true") == 0);
    assertThat(project.version("bronze/slow")).isEqualTo(-1);
  }
}
