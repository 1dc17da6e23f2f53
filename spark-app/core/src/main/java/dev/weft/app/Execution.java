package dev.weft.app;

import dev.weft.api.RunListener;
import dev.weft.api.RunOutcome;
import dev.weft.history.Health;
import dev.weft.history.RunHistory;
import dev.weft.lake.Lease;
import dev.weft.observe.Monitoring;
import dev.weft.pipeline.Pipeline;
import dev.weft.plan.Constants;
import dev.weft.plan.Plan;
import dev.weft.run.Run;
import dev.weft.spark.Cancellation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** Runs one plan under a lease, and tells the monitors of it. */
record Execution(
    Workspace workspace, Weft.Request request, RunListener listener, Consumer<String> warnings) {
  /** {@code lostMoment} is as {@link Run#lostMoment} gives it. */
  record Result(RunOutcome outcome, boolean lostMoment) {}

  /** How much is made of an outcome. */
  enum Telling {
    NOTHING,
    RECORD,
    RECORD_AND_MESSAGES
  }

  Result perform(
      Plan plan,
      Constants constants,
      Lease lease,
      Cancellation cancellation,
      Function<RunOutcome, Telling> telling) {
    List<RunListener> listeners = new ArrayList<>(List.of(listener));
    listeners.addAll(workspace.plugins().listeners());
    Run run = new Run(workspace.session(), workspace.pipeline(), lease, listeners, cancellation);
    List<Plan> plans = new ArrayList<>(List.of(plan));
    List<Health> before = new ArrayList<>();
    AtomicReference<Telling> told = new AtomicReference<>(Telling.NOTHING);
    RunOutcome outcome =
        run.execute(
            new Run.Prepared(plan, workspace.extractors()),
            tables -> {
              Run.Prepared next = workspace.planAgain(tables, constants, cancellation);
              plans.add(next.plan());
              return next;
            },
            constants,
            request.options(),
            ended -> {
              told.set(telling.apply(ended));
              if (told.get() == Telling.RECORD_AND_MESSAGES && !cancellation.isCancelled()) {
                health(workspace, warnings).ifPresent(before::add);
              }
              return told.get() != Telling.NOTHING;
            });
    Monitoring monitoring = new Monitoring(workspace.pipeline(), warnings);
    monitoring.sendQueues(workspace.queueStates());
    if (told.get() == Telling.RECORD_AND_MESSAGES) {
      // First, since a cancelled run has few seconds left.
      monitoring.ended(outcome);
      monitoring.sendLineage(outcome, plans);
    }
    if (told.get() != Telling.NOTHING) {
      health(workspace, warnings)
          .ifPresent(
              after ->
                  monitoring.changed(outcome, before.isEmpty() ? after : before.get(0), after));
    }
    return new Result(outcome, run.lostMoment());
  }

  /** Gives nothing if no monitor needs it. */
  static Optional<Health> health(Workspace workspace, Consumer<String> warnings) {
    Pipeline pipeline = workspace.pipeline();
    return pipeline.monitor().isEmpty()
        ? Optional.empty()
        : tolerating(
            () -> Optional.of(Health.of(pipeline, new RunHistory(workspace.lake(), pipeline))),
            warnings);
  }

  /** Telling of a run must not change how it ends. */
  static Optional<Health> tolerating(Supplier<Optional<Health>> work, Consumer<String> warnings) {
    try {
      return work.get();
    } catch (Exception e) {
      LoggerFactory.getLogger(Execution.class).warn("The run records could not be used", e);
      warnings.accept(
          "The run records could not be used, so status and metrics may miss this run.");
      return Optional.empty();
    }
  }
}
