package dev.weft.run;

import dev.weft.api.RunEvent;
import dev.weft.api.RunListener;
import dev.weft.api.TableOutcome;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Table;
import dev.weft.spark.Cancellation;
import dev.weft.spark.JobGroup;
import dev.weft.spark.TaskLog;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Builds each table within its time limit, and turns whatever happens into its outcome. */
final class TableAttempts {
  private final SparkSession session;
  private final Pipeline pipeline;
  private final RunListener listener;
  private final Cancellation cancellation;
  private volatile boolean lostMoment;

  TableAttempts(
      SparkSession session, Pipeline pipeline, RunListener listener, Cancellation cancellation) {
    this.session = session;
    this.pipeline = pipeline;
    this.listener = listener;
    this.cancellation = cancellation;
  }

  boolean lostMoment() {
    return lostMoment;
  }

  TableOutcome build(Table table, TableBuilder builder) {
    Instant start = Instant.now();
    try (Cancellation own = cancellation.within(table.header().timeout());
        JobGroup jobs =
            new JobGroup(
                session,
                table.label(),
                (done, tasks) ->
                    listener.on(new RunEvent.TableProgressed(table.label(), done, tasks)))) {
      own.onCancel(jobs::cancel);
      return build(table, builder, own, jobs, start);
    }
  }

  private TableOutcome build(
      Table table, TableBuilder builder, Cancellation own, JobGroup jobs, Instant start) {
    try {
      TableBuilder.Done built = builder.build(table);

      TaskLog tasks = jobs.tasks();
      return new TableOutcome(
          table.name(),
          table.layer().label(),
          built.refresh().mode(),
          built.refresh().reason(),
          Optional.of(built.commit()),
          Duration.between(start, Instant.now()),
          Stream.concat(
                  built.notes().stream(), tasks.notes().stream().map(pipeline.secrets()::mask))
              .toList(),
          tasks.figures());
    } catch (Exception | LinkageError | VirtualMachineError | AssertionError e) {
      if (!own.isCancelled() && Explanation.isLostMoment(e)) {
        lostMoment = true;
      }
      String reason = own.reason().orElseGet(() -> Explanation.of(e, table, pipeline));
      return Step.without(
          table,
          TableOutcome.Mode.FAILED,
          reason,
          Duration.between(start, Instant.now()),
          jobs.tasks().figures());
    }
  }
}
