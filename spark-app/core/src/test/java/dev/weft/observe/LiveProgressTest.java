package dev.weft.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.RunEvent;
import dev.weft.api.TableOutcome;
import dev.weft.api.TaskFigures;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("quick")
class LiveProgressTest {
  @Test
  void eachFrameWipesTheLastAndFinishedTablesStay() {
    StringWriter screen = new StringWriter();
    LiveProgress progress = new LiveProgress(new PrintWriter(screen));
    progress.on(new RunEvent.RunStarted("id", "p", List.of("bronze.a", "gold.b")));
    progress.on(new RunEvent.TableStarted("bronze.a"));
    progress.on(new RunEvent.TableProgressed("bronze.a", 1, 4));
    assertThat(screen.toString())
        .endsWith(
            "\033[2F\033[2M\033[?7lbronze.a  [#####...............] 1/4 tasks\n"
                + "1 table waiting\n"
                + "\033[?7h");

    TableOutcome.Commit commit = new TableOutcome.Commit(0, 1200, 1200, 0, 0);
    progress.on(
        new RunEvent.TableFinished(
            new TableOutcome(
                "a",
                "bronze",
                TableOutcome.Mode.FULL,
                "new table",
                Optional.of(commit),
                Duration.ofSeconds(2),
                List.of(),
                TaskFigures.NONE)));
    assertThat(screen.toString())
        .endsWith(
            "\033[2F\033[2Mbronze.a  1,200 rows in 2.0 s (new table)\n"
                + "\033[?7l1 table waiting\n"
                + "\033[?7h");
  }
}
