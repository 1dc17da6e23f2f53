package dev.weft.observe;

import dev.weft.api.RunEvent;
import dev.weft.api.RunListener;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;

/** Progress for a terminal: a line for each finished table, above a bar for each running one. */
public final class LiveProgress implements RunListener {
  private static final String CONTROL = "\033[";
  private static final int BAR_WIDTH = 20;

  private final PrintWriter terminal;
  private final Map<String, String> running = new LinkedHashMap<>();
  private int nameWidth;
  private int waiting;
  private int linesDrawn;

  public LiveProgress(PrintWriter terminal) {
    this.terminal = terminal;
  }

  @Override
  public void on(RunEvent event) {
    // Deletes lines: erasing to the screen's end from its top would fill tmux's history with bars.
    StringBuilder frame =
        new StringBuilder(
            linesDrawn == 0 ? "" : CONTROL + linesDrawn + "F" + CONTROL + linesDrawn + "M");
    if (event instanceof RunEvent.RunWaiting run) {
      frame.append("Waiting for ").append(run.holder()).append(".\n");
    } else if (event instanceof RunEvent.RunStarted run) {
      nameWidth = run.tables().stream().mapToInt(String::length).max().orElse(0);
      waiting = run.tables().size();
    } else if (event instanceof RunEvent.TableStarted table) {
      waiting--;
      running.put(table.table(), bar(0, 1));
    } else if (event instanceof RunEvent.TableProgressed table) {
      running.put(
          table.table(),
          bar(table.tasksDone(), table.tasks())
              + " "
              + table.tasksDone()
              + "/"
              + table.tasks()
              + " tasks");
    } else if (event instanceof RunEvent.ScriptStarted script) {
      frame.append(line(script.script(), "started"));
    } else if (event instanceof RunEvent.ScriptPrinted script) {
      frame.append(line(script.script(), "| " + script.line()));
    } else if (event instanceof RunEvent.ScriptFinished script) {
      frame.append(line(script.outcome().label(), Words.ending(script.outcome())));
    } else if (event instanceof RunEvent.Published copy) {
      frame.append(line(copy.outcome().name(), Words.ending(copy.outcome())));
    } else if (event instanceof RunEvent.TableFinished table) {
      waiting -= running.remove(table.outcome().label()) == null ? 1 : 0;
      frame.append(line(table.outcome().label(), Words.ending(table.outcome())));
    }
    // A line that wrapped would count as two, and so not be wiped.
    frame.append(CONTROL).append("?7l");
    running.forEach((table, bar) -> frame.append(line(table, bar)));
    frame
        .append(waiting > 0 ? Words.count(waiting, "table") + " waiting\n" : "")
        .append(CONTROL)
        .append("?7h");
    linesDrawn = running.size() + (waiting > 0 ? 1 : 0);
    terminal.print(frame);
    terminal.flush();
  }

  private String line(String table, String state) {
    return StringUtils.rightPad(table, nameWidth) + "  " + state + "\n";
  }

  private static String bar(int done, int total) {
    return "["
        + StringUtils.rightPad("#".repeat(BAR_WIDTH * done / Math.max(1, total)), BAR_WIDTH, '.')
        + "]";
  }
}
