package dev.weft.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.failsafe.Failsafe;
import dev.weft.api.TableOutcome;
import dev.weft.api.TableOutcome.Mode;
import dev.weft.api.TaskFigures;
import dev.weft.pipeline.DerivedTable;
import dev.weft.pipeline.Layer;
import dev.weft.pipeline.Origin;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Places;
import dev.weft.pipeline.Table;
import dev.weft.pipeline.Text;
import dev.weft.spark.Cancellation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("quick")
class StepExecutorTest {
  private final List<String> events = Collections.synchronizedList(new ArrayList<>());
  private final Cancellation cancellation = new Cancellation();
  private final StepExecutor executor =
      new StepExecutor(event -> events.add(event.getClass().getSimpleName()), cancellation);

  private static Step step(String name, Callable<Mode> work, String... needs) {
    Table.Header header =
        Table.Header.plain(
            name, Layer.GOLD, new Places(Place.argument(name), Map.of()), Optional.empty());
    Table table =
        new DerivedTable(
            header,
            new Origin.From(new Text("", Place.argument(name))),
            List.of(),
            List.of(),
            Map.of(),
            Optional.empty(),
            List.of(),
            List.of());
    return new Step(
        table,
        List.of(needs),
        () ->
            Step.without(
                table, Failsafe.none().get(work::call), "", Duration.ZERO, TaskFigures.NONE));
  }

  @Test
  void aStepWaitsForItsInputsAndForNothingElse() {
    CountDownLatch followerRan = new CountDownLatch(1);
    Map<String, TableOutcome> outcomes =
        executor.execute(
            List.of(
                step(
                    "slow",
                    () -> followerRan.await(60, TimeUnit.SECONDS) ? Mode.FULL : Mode.FAILED),
                step("quick", () -> Mode.FULL),
                step(
                    "follower",
                    () -> {
                      followerRan.countDown();
                      return Mode.FULL;
                    },
                    "quick")));
    assertThat(outcomes.values()).extracting(TableOutcome::mode).containsOnly(Mode.FULL);
  }

  @Test
  void aFailureSkipsOnlyWhatNeedsIt() {
    Map<String, TableOutcome> outcomes =
        executor.execute(
            List.of(
                step("bad", () -> Mode.FAILED),
                step("good", () -> Mode.FULL),
                step("child", () -> Mode.FULL, "good", "bad"),
                step("grandchild", () -> Mode.FULL, "child")));
    assertThat(outcomes.get("good").mode()).isEqualTo(Mode.FULL);
    assertThat(outcomes.get("grandchild"))
        .extracting(TableOutcome::mode, TableOutcome::reason)
        .containsExactly(Mode.SKIPPED, "gold.bad failed");
    assertThat(events)
        .containsOnlyOnce("TableFailed", "TableSucceeded")
        .filteredOn("TableFinished"::equals)
        .hasSize(4);
  }

  @Test
  void nothingStartsAfterACancellation() {
    Map<String, TableOutcome> outcomes =
        executor.execute(
            List.of(
                step(
                    "first",
                    () -> {
                      cancellation.cancel();
                      return Mode.FULL;
                    }),
                step("second", () -> Mode.FULL, "first")));
    assertThat(outcomes.get("second").reason()).isEqualTo("cancelled");
    assertThat(events)
        .containsExactly("TableStarted", "TableSucceeded", "TableFinished", "TableFinished");
  }
}
