package dev.weft.script;

import dev.weft.pipeline.Secrets;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;
import org.slf4j.LoggerFactory;

/** A script's output without secrets: its first lines as they come, and its last at the end. */
final class Transcript {
  private static final int FIRST_LINES = 200;
  private static final int LAST_LINES = 20;
  private static final int LONGEST_LINE = 500;
  // Secrets are struck before a line is cut, so that no half of one is left.
  private static final int LONGEST_LINE_READ = 20_000;

  private final Secrets secrets;
  private final Consumer<String> log;
  private final Deque<String> last = new ArrayDeque<>();
  private long lines;

  Transcript(Secrets secrets, Consumer<String> log) {
    this.secrets = secrets;
    this.log = log;
  }

  void read(Reader output) {
    StringBuilder line = new StringBuilder();
    try {
      for (int next = output.read(); next >= 0; next = output.read()) {
        if (next == '\n') {
          add(line.toString());
          line.setLength(0);
        } else if (line.length() < LONGEST_LINE_READ) {
          line.append((char) next);
        }
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(Transcript.class).debug("A script's output was closed", e);
    }
    if (!line.isEmpty()) {
      add(line.toString());
    }
  }

  synchronized void add(String line) {
    if (++lines <= FIRST_LINES) {
      log.accept(shown(line));
    }
    last.add(line);
    if (last.size() > LAST_LINES) {
      last.remove();
    }
  }

  /** Logs the last lines that it held back, and gives the last. */
  synchronized List<String> finish() {
    List<String> tail = last.stream().map(this::shown).toList();
    long untold = Math.max(0, lines - FIRST_LINES);
    if (untold > LAST_LINES) {
      log.accept(String.format(Locale.ROOT, "(%,d lines are left out)", untold - LAST_LINES));
    }
    tail.stream().skip(Math.max(0, tail.size() - untold)).forEach(log);
    return tail;
  }

  private String shown(String line) {
    return StringUtils.abbreviate(
        secrets.maskEverywhere(line).replaceAll("\\p{Cc}", " ").stripTrailing(), LONGEST_LINE);
  }
}
