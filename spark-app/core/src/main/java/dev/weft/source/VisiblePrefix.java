package dev.weft.source;

import dev.weft.api.connector.LogReader;
import java.util.List;
import java.util.function.Consumer;

/** Follows PostgreSQL's log for as long as a snapshot sees each of its transactions. */
final class VisiblePrefix implements Consumer<LogReader.Entry> {
  private final long firstUnseen;
  private final List<String> open;
  private LogReader.Position end;
  private boolean ended;

  /** {@code snapshot} is the server's text of one: xmin, xmax, and the open transactions. */
  VisiblePrefix(String snapshot, LogReader.Position start) {
    String[] parts = snapshot.split(":", -1);
    firstUnseen = Long.parseLong(parts[1]);
    open = List.of(parts[2].split(",", -1));
    end = start;
  }

  @Override
  public void accept(LogReader.Entry entry) {
    if (!ended && entry instanceof LogReader.Passed passed) {
      ended = !passed.transaction().stream().allMatch(this::sees);
      end = ended ? end : passed.position();
    }
  }

  LogReader.Position end() {
    return end;
  }

  /** The log has only the low 32 bits of a transaction's number. */
  private boolean sees(long transaction) {
    int distance = (int) (transaction - firstUnseen);
    return distance < 0 && !open.contains(Long.toString(firstUnseen + distance));
  }
}
