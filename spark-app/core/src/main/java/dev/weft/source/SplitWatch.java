package dev.weft.source;

import dev.weft.api.SourceException;
import java.io.Serializable;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.lang3.ThreadUtils;
import org.apache.spark.TaskContext;

/**
 * Stops a split's query at the database when its task is killed, or when the database has been
 * silent for too long. An interrupt reaches neither a thread that waits on a socket nor the
 * database.
 */
final class SplitWatch {
  private static final long TICK_MILLIS = 100;
  private static final long TICKS_UNTIL_ABORT = 10;
  // A lent session holds the run's snapshot, which no new one can join.
  private static final long TICKS_UNTIL_ABORT_OF_LENT = 100;

  private final TaskContext task;
  private final RowCursor cursor;
  private final Link link;
  private final boolean lent;
  private final GateClient gate;
  private final long patienceMillis;

  // Odd while the task waits for the database. A clock would cost too much for each row.
  private final AtomicLong steps = new AtomicLong();
  private volatile long longestWaitMillis;
  private volatile boolean stalled;
  private boolean ended;

  /**
   * How long a read may be silent. A query can be slow by nature, so later attempts wait longer.
   */
  record Patience(Duration first, int taskAttempts) implements Serializable {
    private static final int MOST_STALLS = 2;
    private static final int GROWTH = 12;

    long millisFor(int attempt) {
      return attempt >= Math.min(MOST_STALLS, taskAttempts - 1)
          ? Long.MAX_VALUE
          : first.toMillis() * (attempt == 0 ? 1 : GROWTH);
    }
  }

  SplitWatch(
      TaskContext task,
      RowCursor cursor,
      Link link,
      boolean lent,
      GateClient gate,
      Patience patience) {
    this.task = task;
    this.cursor = cursor;
    this.link = link;
    this.lent = lent;
    this.gate = gate;
    patienceMillis = patience.millisFor(task.attemptNumber());
  }

  void start() {
    Thread thread = new Thread(this::watch, "weft-split-watcher");
    thread.setDaemon(true);
    thread.start();
  }

  /** Called by the task before and after each wait for the database. */
  void step() {
    steps.setRelease(steps.getPlain() + 1);
  }

  /**
   * A cancelled query need not fail: MySQL's may just end. So no row counts once it was stopped.
   */
  void throwIfStopped() {
    task.killTaskIfInterrupted();
    if (stalled) {
      throw new SourceException(
          SourceException.Kind.UNREADABLE,
          String.format(
              Locale.ROOT,
              "the source was silent for %.1f s; if it is only slow, raise its stall-timeout.",
              longestWaitMillis / 1000.0));
    }
  }

  /**
   * Afterwards nothing is cancelled, so the session can serve another task. Gives the longest wait
   * that ended well.
   */
  synchronized long end() {
    ended = true;
    return isStopped() ? 0 : longestWaitMillis;
  }

  /** If so, a request to cancel may still be on its way to the session. */
  boolean isStopped() {
    return stalled || task.isInterrupted();
  }

  // Counting ticks, and not time, keeps a pause of this process from looking like the database's.
  private void watch() {
    long seen = 0;
    long waitedMillis = 0;
    long ticksStopped = 0;
    boolean watching = true;
    while (watching) {
      ThreadUtils.sleepQuietly(Duration.ofMillis(TICK_MILLIS));
      long now = steps.get();
      waitedMillis = now == seen && now % 2 == 1 ? waitedMillis + TICK_MILLIS : 0;
      seen = now;
      longestWaitMillis = Math.max(longestWaitMillis, waitedMillis);
      watching = look(waitedMillis, ticksStopped);
      ticksStopped += isStopped() ? 1 : 0;
    }
  }

  private synchronized boolean look(long waitedMillis, long ticksStopped) {
    if (ended) {
      return false;
    }
    if (!isStopped() && waitedMillis >= patienceMillis) {
      stalled = waitedMillis > 2 * gate.longestGoodWaitMillis(task);
    }
    if (isStopped()) {
      cursor.cancel();
      if (ticksStopped >= ticksUntilAbort()) {
        link.abort();
        return false;
      }
    }
    return true;
  }

  /**
   * A request to cancel is repeated, since it may reach the database before the query does. A query
   * that has stalled is there already.
   */
  private long ticksUntilAbort() {
    return lent ? TICKS_UNTIL_ABORT_OF_LENT : stalled ? 1 : TICKS_UNTIL_ABORT;
  }
}
