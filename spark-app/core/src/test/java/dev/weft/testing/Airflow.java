package dev.weft.testing;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;

/** A real Airflow whose home is a folder, with the project's DAG file. */
public record Airflow(Path home) {
  public static Airflow in(Path home) throws IOException, InterruptedException {
    Airflow airflow = new Airflow(home);
    Files.copy(
        Environment.PROJECT.resolve("dags/weft_dags.py"),
        Files.createDirectory(airflow.dags()).resolve("weft_dags.py"));
    airflow.execute("db", "migrate");
    return airflow;
  }

  public Path dags() {
    return home.resolve("dags");
  }

  public void deploy(Path pipeline) {
    Project.weft(Map.of(), "manifest", pipeline.toString(), "--to", dags().toString()).exits(0);
  }

  public String execute(String... arguments) throws IOException, InterruptedException {
    return Environment.execute(command(arguments));
  }

  /** Starts {@code airflow dags test}. */
  public WeftProcess test(String launcher, Map<String, String> environment, String... arguments)
      throws IOException {
    ProcessBuilder test = command(ArrayUtils.addAll(new String[] {"dags", "test"}, arguments));
    test.environment().put("AIRFLOW__WEFT__LAUNCHER", launcher);
    test.environment().putAll(environment);
    return WeftProcess.start(home, test);
  }

  /** Airflow's own records. */
  public Database records() {
    return new Database("jdbc:sqlite:" + home.resolve("airflow.db"), "", "");
  }

  /** The id, state and number of tries of each task of the last run. */
  public List<String> tasks() {
    return records()
        .texts(
            "SELECT task_id || ' ' || state || ' ' || try_number FROM task_instance WHERE run_id ="
                + " (SELECT run_id FROM dag_run ORDER BY id DESC LIMIT 1)")
        .stream()
        .map(row -> row.get(0))
        .toList();
  }

  private ProcessBuilder command(String... arguments) {
    ProcessBuilder airflow =
        new ProcessBuilder(
            ArrayUtils.addFirst(arguments, Environment.require("WEFT_TEST_AIRFLOW")));
    airflow
        .environment()
        .putAll(
            Map.of(
                "AIRFLOW_HOME",
                home.toString(),
                "AIRFLOW__CORE__LOAD_EXAMPLES",
                "false",
                "AIRFLOW__WEFT__HOME",
                Environment.PROJECT.toString(),
                "AIRFLOW_CONN_SPARK_DEFAULT",
                "{\"conn_type\": \"spark\", \"host\": \"local[2]\"}",
                "JAVA_TOOL_OPTIONS",
                Environment.QUICK_START,
                "PATH",
                Path.of(Environment.require("WEFT_TEST_PYTHON")).getParent()
                    + File.pathSeparator
                    + System.getenv("PATH")));
    return airflow;
  }
}
