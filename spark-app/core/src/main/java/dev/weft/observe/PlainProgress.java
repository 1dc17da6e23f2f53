package dev.weft.observe;

import dev.weft.api.RunEvent;
import dev.weft.api.RunListener;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;

/** Progress for a log: a line when a table starts or ends, and one now and then in between. */
public final class PlainProgress implements RunListener {
  private static final Duration BETWEEN_LINES = Duration.ofSeconds(30);

  private final PrintWriter log;
  private final Map<String, Instant> lastLines = new HashMap<>();

  public PlainProgress(PrintWriter log) {
    this.log = log;
  }

  @Override
  public void on(RunEvent event) {
    if (event instanceof RunEvent.RunWaiting run) {
      print(run.pipeline(), "waiting for " + run.holder());
    } else if (event instanceof RunEvent.RunStarted run) {
      print(run.pipeline(), "run " + run.runId());
    } else if (event instanceof RunEvent.TableStarted table) {
      print(table.table(), "started");
    } else if (event instanceof RunEvent.TableProgressed table
        && lastLines
            .getOrDefault(table.table(), Instant.EPOCH)
            .plus(BETWEEN_LINES)
            .isBefore(Instant.now())) {
      print(table.table(), table.tasksDone() + " of " + table.tasks() + " tasks done");
    } else if (event instanceof RunEvent.ScriptStarted script) {
      print(script.script(), "started");
    } else if (event instanceof RunEvent.ScriptPrinted script) {
      print(script.script(), "| " + script.line());
    } else if (event instanceof RunEvent.ScriptFinished script) {
      print(script.outcome().label(), Words.ending(script.outcome()));
    } else if (event instanceof RunEvent.Published copy) {
      print(copy.outcome().name(), Words.ending(copy.outcome()));
    } else if (event instanceof RunEvent.TableFinished table) {
      print(table.outcome().label(), Words.ending(table.outcome()));
    }
  }

  private void print(String subject, String news) {
    Instant now = Instant.now();
    lastLines.put(subject, now);
    log.println(now.truncatedTo(ChronoUnit.SECONDS) + " " + subject + ": " + news);
    log.flush();
  }
}
