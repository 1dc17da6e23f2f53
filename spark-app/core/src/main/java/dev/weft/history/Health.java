package dev.weft.history;

import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Source;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;

/**
 * What the run records say of a pipeline at one time.
 *
 * @param runs the last few, newest first
 */
public record Health(Pipeline pipeline, Instant at, List<TableHealth> tables, List<PastRun> runs) {
  private static final int RUNS_SHOWN = 5;
  private static final int RUNS_THAT_MAKE_A_HABIT = 20;

  /** One record. */
  public record PastRun(String id, String status, Instant startedAt, double seconds) {}

  public static Health of(Pipeline pipeline, RunHistory history) {
    Map<String, Standing> standings = history.standings();
    Map<String, List<TableHealth.Attempt>> attempts = new HashMap<>();
    for (Row row : history.askOfTables(Health::lastAttempts)) {
      attempts
          .computeIfAbsent(row.getString(0), name -> new ArrayList<>())
          .add(
              new TableHealth.Attempt(
                  row.getString(1),
                  row.getString(2),
                  row.getDouble(3),
                  row.isNullAt(4) ? OptionalLong.empty() : OptionalLong.of(row.getLong(4))));
    }
    return new Health(
        pipeline,
        Instant.now(),
        pipeline.tables().stream()
            .map(
                table ->
                    new TableHealth(
                        table,
                        Optional.of(
                                standings
                                    .getOrDefault(table.name(), Standing.UNRECORDED)
                                    .sourceMoment())
                            .filter(moment -> !moment.equals(Instant.EPOCH)),
                        attempts.getOrDefault(table.name(), List.of()),
                        attempts.getOrDefault(table.label(), List.of()).stream()
                            .findFirst()
                            .filter(last -> table.header().publication().isPresent())))
            .toList(),
        history
            .last(RUNS_SHOWN, functions.lit(true), "run_id", "status", "started_at", "seconds")
            .stream()
            .map(
                run ->
                    new PastRun(
                        run.getString(0), run.getString(1), run.getInstant(2), run.getDouble(3)))
            .toList());
  }

  public List<TableHealth> late() {
    return tables.stream().filter(table -> table.isLate(at)).toList();
  }

  /** The labels of the tables that are late or failing. */
  public List<String> troubled() {
    return tables.stream()
        .filter(table -> table.isLate(at) || table.failure().isPresent())
        .map(table -> table.table().label())
        .toList();
  }

  /** How long a run usually reads a source, whose tables are read side by side. */
  public Optional<Duration> usualReading(Source source) {
    return tables.stream()
        .filter(
            table ->
                table.table() instanceof BronzeTable copy && copy.source().equals(source.name()))
        .flatMap(table -> table.usualSeconds().stream())
        .max(Comparator.naturalOrder())
        .map(seconds -> Duration.ofSeconds(Math.max(1, (long) Math.ceil(seconds))));
  }

  private static Dataset<Row> lastAttempts(Dataset<Row> tables) {
    return tables
        .where(functions.col("reason").notEqual(RunHistory.NOT_SELECTED))
        .withColumn(
            "age",
            functions
                .row_number()
                .over(Window.partitionBy("name").orderBy(functions.desc("started_at"))))
        .where(functions.col("age").leq(RUNS_THAT_MAKE_A_HABIT))
        .sortWithinPartitions("age")
        .select("name", "mode", "reason", "seconds", "rows");
  }
}
