package dev.weft.lake;

import dev.weft.pipeline.Busy;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Pipeline;
import dev.weft.spark.Cancellation;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.util.ThreadUtils;
import org.slf4j.LoggerFactory;

/**
 * One run's hold on the lake, renewed until it is closed. It keeps runs from wasting each other's
 * work. What keeps a run that has lost it from committing is its token, which each commit checks.
 */
public final class Lease implements AutoCloseable {
  private static final int RENEWALS_PER_TIMEOUT = 4;

  private volatile Lake lake;
  private final Pipeline pipeline;
  private final LeaseLog log;
  private volatile Holder holder;
  private final Cancellation cancellation;
  private final ScheduledExecutorService renewals =
      ThreadUtils.newDaemonSingleThreadScheduledExecutor("weft-lease");

  @SuppressWarnings("FutureReturnValueIgnored")
  Lease(Lake lake, Pipeline pipeline, LeaseLog log, Holder holder, Cancellation cancellation) {
    this.lake = lake;
    this.pipeline = pipeline;
    this.log = log;
    this.holder = holder;
    this.cancellation = cancellation;
    long millis = Math.max(1, pipeline.leaseTimeout().toMillis() / RENEWALS_PER_TIMEOUT);
    renewals.scheduleWithFixedDelay(this::renew, millis, millis, TimeUnit.MILLISECONDS);
  }

  public String runId() {
    return holder.runId();
  }

  /** Unlike a run's id, which a scheduler may give again, this is never used twice. */
  public String attemptId() {
    return holder.attemptId();
  }

  /** The lake, whose commits carry this lease's token. */
  public Lake lake() {
    return lake;
  }

  /**
   * Passes the lease on to the next run of this process, which has a token and an attempt of its
   * own.
   *
   * @param tables the folders that this run may write
   * @throws Busy if another process has taken over
   */
  public synchronized void next(String runId, List<String> tables) {
    LeaseLog.Entry last = own().orElseThrow(() -> Busy.takenOver(pipeline.lake().place()));
    long now = System.currentTimeMillis();
    LeaseLog.Entry next =
        new LeaseLog.Entry(
            LeaseLog.FORMAT,
            last.number() + 1,
            Math.max(now, last.token() + 1),
            Holder.inThisProcess(runId),
            Stream.concat(last.tables().stream(), tables.stream()).distinct().toList(),
            now + pipeline.leaseTimeout().toMillis(),
            false);
    if (!log.append(next)) {
      throw Busy.takenOver(pipeline.lake().place());
    }
    holder = next.holder();
    lake = lake.withToken(next.token());
  }

  public synchronized boolean isHeld() {
    return own().isPresent();
  }

  @Override
  public synchronized void close() {
    end(true);
  }

  /** Lets the next run take over at once, and leaves the fencing to it. */
  synchronized void abandon() {
    end(false);
  }

  private synchronized void renew() {
    long expiry = System.currentTimeMillis() + pipeline.leaseTimeout().toMillis();
    try {
      if (!renewals.isShutdown() && !follow(expiry, false)) {
        renewals.shutdown();
        cancellation.cancel(String.valueOf(Busy.takenOver(pipeline.lake().place()).getMessage()));
      }
    } catch (Failure e) {
      LoggerFactory.getLogger(Lease.class).warn("The lease was not renewed this time", e);
    }
  }

  private void end(boolean released) {
    renewals.shutdown();
    try {
      follow(System.currentTimeMillis(), released);
    } catch (Failure e) {
      LoggerFactory.getLogger(Lease.class).warn("The lease is left to expire", e);
    }
  }

  private boolean follow(long expiry, boolean released) {
    return own().map(last -> log.append(last.next(expiry, released))).orElse(false);
  }

  private Optional<LeaseLog.Entry> own() {
    return log.last().filter(last -> last.holder().equals(holder));
  }
}
