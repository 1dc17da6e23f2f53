package dev.weft.testing;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.cli.Terminal;
import dev.weft.cli.WeftCommand;
import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Problems;
import dev.weft.spark.Cancellation;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;

/**
 * A folder with a pipeline file and its lake, used through the command line within this process.
 */
public final class Project {
  private final SparkSession spark = SharedSpark.SESSION;
  private final Path folder;

  public Project(Path folder) {
    this.folder = folder;
  }

  public record Result(int exitCode, String out, String err) {
    public Result exits(int expected) {
      assertThat(exitCode).as(out + err).isEqualTo(expected);
      assertThat(err).doesNotContain("\tat ", "unexpectedly");
      return this;
    }
  }

  /** Writes a pipeline whose source is {@code db}. The body begins on line 2. */
  public Project define(Database database, String body) {
    return write("name = test, lake = lake, " + database.asSource("db") + "\n" + body);
  }

  public Project write(String pipeline) {
    try {
      Files.writeString(file(), pipeline);
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Path file() {
    return folder.resolve("p.conf");
  }

  public Result command(String name, String... arguments) {
    Result result =
        weft(
            Map.of(),
            Stream.concat(Stream.of(name, file().toString()), Arrays.stream(arguments))
                .toArray(String[]::new));
    return new Result(result.exitCode, result.out, result.err.replace(folder + "/", ""));
  }

  /** Starts {@code run}, and does not wait for its end. */
  public Background start(String... arguments) {
    return new Background(
        Map.of(), ArrayUtils.addAll(new String[] {"run", file().toString()}, arguments));
  }

  public Project run(String... arguments) {
    command("run", arguments).exits(0);
    return this;
  }

  /** Runs, and gives for each table by name its mode, its three counts and its reason. */
  public Map<String, String> outcomes(String... arguments) {
    try {
      return new ObjectMapper()
          .readTree(command("run", ArrayUtils.add(arguments, "--json")).exits(0).out())
          .get("tables")
          .valueStream()
          .collect(
              toMap(
                  table -> table.get("name").asText(),
                  table ->
                      "%s +%s ~%s -%s: %s"
                          .formatted(
                              Stream.of("mode", "inserted", "updated", "deleted", "reason")
                                  .map(key -> table.get(key).asText())
                                  .toArray())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Delta's own reading of the change feed of a table's last commit. */
  public Dataset<Row> lastChanges(String path) {
    SparkSession.setActiveSession(spark);
    return spark
        .read()
        .format("delta")
        .option("readChangeFeed", true)
        .option("startingVersion", version(path))
        .load(pathOf(path).toString());
  }

  /** Does to a table what another program might; %s stands for it. */
  public void byHand(String path, String sql) {
    SparkSession.setActiveSession(spark);
    spark.sql(sql.formatted("delta.`" + pathOf(path) + "`")).collect();
  }

  public static Result weft(Map<String, String> environment, String... arguments) {
    requireNonNull(SharedSpark.SESSION);
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exitCode =
        WeftCommand.execute(
            new Terminal(new PrintWriter(out), new PrintWriter(err), false, environment),
            new Cancellation(),
            arguments);
    return new Result(exitCode, out.toString(), err.toString());
  }

  /** Reads {@code layer/name} with Delta's own reader. */
  public Dataset<Row> table(String path) {
    SparkSession.setActiveSession(spark);
    return spark.read().format("delta").load(pathOf(path).toString());
  }

  public Dataset<Row> table(String path, long version) {
    return spark
        .read()
        .format("delta")
        .option("versionAsOf", version)
        .load(pathOf(path).toString());
  }

  public List<String> lines(String path) {
    return Cells.lines(table(path));
  }

  /** The table's latest Delta version; -1 if it has none. */
  public long version(String path) {
    return DeltaLog.forTableWithSnapshot(spark, pathOf(path).toString())._2().version();
  }

  public Path pathOf(String table) {
    return Path.of(
        Files.exists(file())
            ? PipelineReader.read(file(), new Problems()).lake().value()
            : folder + "/lake",
        table);
  }
}
