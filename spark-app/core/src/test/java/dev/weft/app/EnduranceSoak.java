package dev.weft.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.RunOutcome;
import dev.weft.spark.Cancellation;
import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Project;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two hundred runs of one process, each with a change. Only bin/soak runs it. */
class EnduranceSoak {
  private static final int RUNS = 200;
  private static final int WINDOW = 50;

  private record Sample(double heapMiB, double files, double threads, double seconds) {}

  @Test
  void heapFilesAndTimeStayFlat(@TempDir Path folder) {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT id, 0 FROM"
                    + " generate_series(1, 1000) id");
    Project project =
        new Project(folder)
            .define(
                database,
                "sources.db.changes = log, bronze.t { source = db, table = t }, kpis.total ="
                    + " \"sum(n)\", gold.sums { from = t, by = [\"id % 10 AS digit\"], kpis ="
                    + " [total] }");
    List<Sample> samples = new ArrayList<>();
    Cancellation stop = new Cancellation();
    new Weft(stop, System.err::println)
        .keepRunning(
            Weft.Request.of(project.file()),
            new Continuous.Options(Duration.ofMillis(100), Duration.ofSeconds(40)),
            Continuous.Audience.of(
                outcome -> {
                  assertThat(outcome.status()).isEqualTo(RunOutcome.Status.SUCCEEDED);
                  System.gc();
                  samples.add(
                      new Sample(
                          ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
                              / 1048576.0,
                          FileUtils.listFiles(project.pathOf("").toFile(), null, true).size(),
                          ManagementFactory.getThreadMXBean().getThreadCount(),
                          outcome.duration().toMillis() / 1000.0));
                  if (samples.size() == RUNS) {
                    stop.cancel();
                  } else {
                    database.execute("UPDATE t SET n = n + 1 WHERE id = " + samples.size());
                  }
                }));
    Map<String, ToDoubleFunction<Sample>> figures =
        new TreeMap<>(
            Map.of(
                "heap in MiB",
                Sample::heapMiB,
                "files",
                Sample::files,
                "threads",
                Sample::threads,
                "seconds",
                Sample::seconds));
    Map<String, List<Double>> medians = new TreeMap<>();
    figures.forEach(
        (name, figure) ->
            medians.put(
                name,
                IntStream.range(0, RUNS / WINDOW)
                    .mapToObj(
                        part ->
                            samples.subList(part * WINDOW, (part + 1) * WINDOW).stream()
                                .mapToDouble(figure)
                                .sorted()
                                .toArray()[WINDOW / 2])
                    .toList()));
    System.out.println("Medians of each " + WINDOW + " runs: " + medians);
    // The first window fills the caches and what is kept.
    assertThat(medians)
        .allSatisfy(
            (name, values) ->
                assertThat(values.get(values.size() - 1))
                    .as(name)
                    .isLessThan(1.25 * values.get(1)));
    assertThat(
            Cells.lines(
                project
                    .table("system/runs")
                    .selectExpr("sum(size(filter(tables, t -> t.mode = 'full')))")))
        .as("no run after the first rebuilds")
        .containsExactly("2");
    Cells.assertSame(
        project.table("gold/sums"), database.rows("SELECT id % 10, sum(n) FROM t GROUP BY 1"));
    project.command("drop-slot").exits(0);
  }
}
