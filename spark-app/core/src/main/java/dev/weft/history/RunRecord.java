package dev.weft.history;

import dev.weft.api.PublishOutcome;
import dev.weft.api.RunOutcome;
import dev.weft.api.ScriptOutcome;
import dev.weft.api.TableOutcome;
import dev.weft.api.TaskFigures;
import dev.weft.pipeline.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.sql.Row;

/** A row of {@code system/runs}, as the outcome that it was made from. */
public record RunRecord(String attemptId, RunOutcome outcome) {
  static RunRecord of(Row run) {
    List<TableOutcome> tables = new ArrayList<>();
    List<ScriptOutcome> scripts = new ArrayList<>();
    List<PublishOutcome> published = new ArrayList<>();
    for (Row step : run.<Row>getList(run.fieldIndex("tables"))) {
      String layer = step.getAs("layer");
      String name = step.getAs("name");
      String reason = step.getAs("reason");
      Duration took = seconds(step, "seconds");
      List<String> notes = step.getList(step.fieldIndex("notes"));
      if (layer.equals(Script.SECTION)) {
        scripts.add(
            new ScriptOutcome(
                name, choice(step, "mode", ScriptOutcome.Status.class), reason, took, notes));
      } else if (layer.equals(RunHistory.PUBLISH)) {
        published.add(
            new PublishOutcome(
                name,
                notes.get(0),
                choice(step, "mode", TableOutcome.Mode.class),
                reason,
                number(step, "inserted"),
                number(step, "deleted"),
                took));
      } else {
        tables.add(
            new TableOutcome(
                name,
                layer,
                choice(step, "mode", TableOutcome.Mode.class),
                reason,
                commitOf(step),
                took,
                notes,
                figuresOf(step.getAs("tasks"))));
      }
    }
    return new RunRecord(
        run.getAs("attempt_id"),
        new RunOutcome(
            run.getAs("run_id"),
            run.getAs("pipeline"),
            choice(run, "status", RunOutcome.Status.class),
            run.getAs("started_at"),
            seconds(run, "seconds"),
            run.getJavaMap(run.fieldIndex("parameters")),
            tables,
            scripts,
            published));
  }

  private static Optional<TableOutcome.Commit> commitOf(Row table) {
    return Optional.ofNullable(table.<Long>getAs("version"))
        .map(
            version ->
                new TableOutcome.Commit(
                    version,
                    number(table, "rows"),
                    number(table, "inserted"),
                    number(table, "updated"),
                    number(table, "deleted")));
  }

  private static TaskFigures figuresOf(Row tasks) {
    return new TaskFigures(
        tasks.<Integer>getAs("count"),
        seconds(tasks, "slowest_seconds"),
        seconds(tasks, "median_seconds"),
        number(tasks, "spilled_bytes"),
        tasks.<Integer>getAs("retries"),
        tasks.<Integer>getAs("speculative_copies"),
        tasks.<Integer>getAs("copies_won"));
  }

  private static long number(Row row, String field) {
    return row.getLong(row.fieldIndex(field));
  }

  private static Duration seconds(Row row, String field) {
    return Duration.ofMillis(Math.round(row.<Double>getAs(field) * 1000));
  }

  private static <E extends Enum<E>> E choice(Row row, String field, Class<E> type) {
    return Enum.valueOf(type, row.<String>getAs(field).toUpperCase(Locale.ROOT));
  }
}
