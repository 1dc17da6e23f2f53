package dev.weft.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.StringUtils;

/**
 * Other tools at the baseline's job, from the Python environment that {@code python} belongs to.
 */
record Peers(Processes processes, Path python) {
  // Day 0 was a Thursday.
  private static final String WEEKDAYS_BEFORE =
      "(((unix_date(%1$s) + 3) DIV 7) * 5 + least((unix_date(%1$s) + 3) %% 7, 5))";
  private static final String SPECIFICATION =
      """
      name: benchmark
      storage: %s
      libraries:
        - glob: { include: declared_bronze.py }
        - glob: { include: derived.sql }
      """;

  List<Contender> atExtract() {
    return List.of(
        processes
            .contender("dlt", lake -> script("dlt_extract.py", lake, "connectorx").printed())
            .without(""),
        processes
            .contender("DuckDB", lake -> script("duckdb_job.py", lake, "extract").printed())
            .without(""));
  }

  List<Contender> atLoad() {
    return List.of(
        processes.contender("Declarative-Pipelines", this::declarativePipelines).without(""),
        processes
            .contender("DuckDB", lake -> script("duckdb_job.py", lake, "load").whole())
            .without(""));
  }

  private Path source(String name) {
    return processes.home().resolve("spark-app/bench/peers").resolve(name);
  }

  private Processes.Finished script(String name, String lake, String argument)
      throws IOException, InterruptedException {
    return processes.execute(
        List.of(python.toString(), source(name).toString(), lake, argument), lake);
  }

  private Contender.Result declarativePipelines(String lake)
      throws IOException, InterruptedException {
    Path folder = Files.createDirectories(Path.of(lake));
    Files.copy(source("declared_bronze.py"), folder.resolve("declared_bronze.py"));
    Files.writeString(folder.resolve("derived.sql"), derivedViews());
    Path specification =
        Files.writeString(
            folder.resolve("pipeline.yml"),
            SPECIFICATION.formatted(folder.resolve("state").toUri()));
    Map<String, String> settings = new HashMap<>(Baseline.SETTINGS);
    // It takes the master as --remote.
    settings.remove("spark.master");
    settings.put("spark.connect.grpc.binding.address", "127.0.0.1");
    // Its Python client starts Spark, and heeds no option for that process. The jar has Delta and
    // the driver.
    String options =
        settings.entrySet().stream()
            .map(setting -> " -D" + setting)
            .collect(Collectors.joining("", "-XX:+UseParallelGC", ""));
    List<String> command =
        List.of(
            "env",
            "--chdir",
            lake,
            "SPARK_DRIVER_MEMORY=" + Processes.HEAP,
            "SPARK_SUBMIT_OPTS=" + options,
            "SPARK_DIST_CLASSPATH=" + processes.jar(),
            "PATH=" + python.getParent() + ":" + System.getenv("PATH"),
            "spark-pipelines",
            "run",
            "--remote",
            "local[*]",
            "--spec",
            specification.toString());
    Contender.Result result = processes.execute(command, lake).whole();
    for (String table : Workload.TABLES) {
      FileUtils.moveDirectory(
          folder
              .resolve("spark-warehouse")
              .resolve(StringUtils.substringAfter(table, "/"))
              .toFile(),
          folder.resolve(table).toFile());
    }
    return result;
  }

  /** Its definitions cannot register a function, so the baseline's is written out in SQL. */
  private static String derivedViews() {
    Map<String, String> queries = new HashMap<>(Baseline.GOLD);
    queries.put(
        "wide",
        Baseline.WIDE.replace(
            "business_days(l_commitdate, l_receiptdate)",
            WEEKDAYS_BEFORE.formatted("l_receiptdate")
                + " - "
                + WEEKDAYS_BEFORE.formatted("l_commitdate")));
    return queries.entrySet().stream()
        .map(
            view ->
                "CREATE MATERIALIZED VIEW %s USING delta AS %s;\n"
                    .formatted(view.getKey(), view.getValue()))
        .collect(Collectors.joining());
  }
}
