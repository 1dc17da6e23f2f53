package dev.weft.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.spark.sql.SparkSession;

/** A million lines from the lake into an empty table of a database, with start-up left out. */
public final class Publish {
  private static final String PIPELINE =
      """
      name = publish, lake = ${BENCH_LAKE}
      sources.erp { url = ${BENCH_URL}, user = ${BENCH_USER}, password = ${BENCH_PASSWORD} }
      sources.bi = ${sources.erp} { url = "%s" }
      bronze.nation { source = erp, table = nation, publish { to = bi, table = weft_nation } }
      bronze.lines {
        source = erp, key = [l_orderkey, l_linenumber], publish { to = bi, table = weft_lines }
        query = "SELECT * FROM lineitem ORDER BY l_orderkey, l_linenumber LIMIT 1000000"
      }
      """;
  private static final String SUMS =
      "SELECT concat(count(*), ' ', sum(l_extendedprice), ' ', sum(length(l_comment)), ' ',"
          + " max(l_shipdate)) FROM ";

  private Publish() {}

  static void race(Race race, String name, String url) throws Exception {
    Processes processes = race.processes();
    Path pipeline =
        Files.writeString(processes.scratch().resolve("publish.conf"), PIPELINE.formatted(url));
    String lake = processes.scratch().resolve("lake-publish").toString();
    processes.weft(pipeline, lake);
    race.run(
        "publish to " + name,
        List.of(),
        List.of(
            new Contender(
                "Spark JDBC",
                lake,
                place -> {
                  execute(url, "DROP TABLE IF EXISTS spark_nation, spark_lines");
                  return processes.java(Publish.class, place, place, url).printed();
                }),
            new Contender(
                "Weft",
                lake,
                place -> {
                  execute(url, "DROP TABLE weft_nation, weft_lines");
                  String outcome =
                      processes
                          .execute(
                              List.of(processes.launcher(), "run", pipeline.toString(), "--json"),
                              place)
                          .output();
                  return Contender.Result.of(
                      new ObjectMapper().readTree(outcome).at("/published/1/seconds").asDouble());
                })));
    if (!execute(url, SUMS + "spark_lines").equals(execute(url, SUMS + "weft_lines"))) {
      throw new IllegalStateException("The published tables differ.");
    }
  }

  /** Gives the first value of the result, if there is one. */
  private static String execute(String url, String sql) throws SQLException {
    try (Connection database =
            DriverManager.getConnection(
                url, System.getenv("BENCH_USER"), System.getenv("BENCH_PASSWORD"));
        Statement statement = database.createStatement()) {
      return statement.execute(sql) && statement.getResultSet().next()
          ? statement.getResultSet().getString(1)
          : "";
    }
  }

  /** Spark's writer, with large batches and both cores. Usage: LAKE URL. */
  public static void main(String[] arguments) {
    SparkSession spark = Baseline.session();
    Properties options = new Properties();
    options.putAll(
        Map.of(
            "user",
            System.getenv("BENCH_USER"),
            "password",
            System.getenv("BENCH_PASSWORD"),
            "batchsize",
            "10000",
            "numPartitions",
            "2",
            "reWriteBatchedInserts",
            "true"));
    // Spark has a dialect only for MySQL's kind of URL.
    String url =
        arguments[1].startsWith("jdbc:mariadb:")
            ? arguments[1].replace("mariadb:", "mysql:") + "?permitMysqlScheme"
            : arguments[1];
    long start = 0;
    for (String table : List.of("nation", "lines")) {
      start = System.nanoTime();
      spark
          .read()
          .format("delta")
          .load(arguments[0] + "/bronze/" + table)
          .write()
          .jdbc(url, "spark_" + table, options);
    }
    System.out.println((System.nanoTime() - start) / 1e9);
    System.exit(0);
  }
}
