package dev.weft.source;

import dev.failsafe.RateLimiter;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import org.apache.spark.SparkContext;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import scala.PartialFunction;
import scala.PartialFunction$;
import scala.runtime.BoxedUnit;

/**
 * The one place, on the driver, that lets tasks at a source. So its limits hold across tables,
 * executors and speculative copies. Tasks reach it through {@link GateClient}.
 */
final class ConnectionGate extends SparkListener implements RpcEndpoint, AutoCloseable {
  // Messages are arrays of longs, since Spark's RPC threads may not see Weft's classes.
  static final int ENTER = 0;
  static final int LEAVE = 1;
  static final int TAKE_ROWS = 2;
  static final int LONGEST_WAIT = 3;
  static final String WAIT = "wait";
  static final String CONNECT = "connect";
  static final String NONE_LEFT = "none left";
  static final Duration RAMP_STEP = Duration.ofMillis(150);

  private final SparkContext context;
  private final String name = "weft-source-" + UUID.randomUUID();
  private final RpcEndpointRef reference;
  private final int limit;
  private final boolean lends;
  private final Deque<Link> idle;
  private final SpareLinks spares = new SpareLinks();
  private final Map<Long, Reader> inside = new HashMap<>();
  private final Map<Long, Long> longestReadNanosByStage = new HashMap<>();
  private final Map<Long, Long> longestWaitMillisByStage = new HashMap<>();
  private final Optional<RateLimiter<Object>> rowLimiter;
  private final int rowsPerTake;
  private int mostInside;
  private long lastGrowthNanos = System.nanoTime() - RAMP_STEP.toNanos();

  private record Reader(long stage, long split, long sinceNanos, Optional<Link> session) {}

  /** Lends the sessions, if there are any; else lets {@code limit} tasks connect by themselves. */
  ConnectionGate(SparkContext context, int limit, List<Link> sessions, OptionalInt rowsPerSecond) {
    this.context = context;
    this.limit = limit;
    lends = !sessions.isEmpty();
    idle = new ArrayDeque<>(sessions);
    rowLimiter =
        rowsPerSecond.stream()
            .mapToObj(rate -> RateLimiter.smoothBuilder(rate, Duration.ofSeconds(1)).build())
            .findFirst();
    rowsPerTake = rowsPerSecond.isPresent() ? Math.max(1, rowsPerSecond.getAsInt() / 20) : 0;
    reference = context.env().rpcEnv().setupEndpoint(name, this);
    context.addSparkListener(this);
  }

  GateClient client() {
    return new GateClient(name, rowsPerTake);
  }

  @Override
  public RpcEnv rpcEnv() {
    return context.env().rpcEnv();
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
    return PartialFunction$.MODULE$.fromFunction(
        message -> {
          long[] request = (long[]) message;
          call.reply(
              switch ((int) request[0]) {
                case ENTER -> enter(request[1], request[2], request[3]);
                case LEAVE -> finish(request[1], request[2]);
                case TAKE_ROWS -> takeRows((int) request[1]);
                default -> longestWaitMillis(request[1]);
              });
          return BoxedUnit.UNIT;
        });
  }

  /** A task on an executor that was lost cannot say that it left. */
  @Override
  public void onTaskEnd(SparkListenerTaskEnd task) {
    leave(task.taskInfo().taskId());
  }

  /** A reply within one process is not serialized, which is how connections are handed over. */
  synchronized Object enter(long task, long stage, long split) {
    if (isReadAsUsual(stage, split)) {
      return WAIT;
    }
    if (lends) {
      Link session = idle.poll();
      if (session == null) {
        return inside.isEmpty() ? NONE_LEFT : WAIT;
      }
      inside.put(task, new Reader(stage, split, System.nanoTime(), Optional.of(session)));
      return session;
    }
    if (inside.size() >= mostInside) {
      if (mostInside == limit || System.nanoTime() - lastGrowthNanos < RAMP_STEP.toNanos()) {
        return WAIT;
      }
      mostInside++;
      lastGrowthNanos = System.nanoTime();
    }
    inside.put(task, new Reader(stage, split, System.nanoTime(), Optional.empty()));
    return context.isLocal() ? spares : CONNECT;
  }

  /**
   * To Spark a task that queued here looks slow, and its copy would only double the source's work.
   */
  private boolean isReadAsUsual(long stage, long split) {
    long usualNanos = 2 * longestReadNanosByStage.getOrDefault(stage, 0L);
    return inside.values().stream()
        .anyMatch(
            other ->
                other.stage() == stage
                    && other.split() == split
                    && System.nanoTime() - other.sinceNanos() < usualNanos);
  }

  synchronized boolean finish(long task, long longestWaitMillis) {
    Reader reader = inside.get(task);
    if (reader != null) {
      longestReadNanosByStage.merge(
          reader.stage(), System.nanoTime() - reader.sinceNanos(), Math::max);
      longestWaitMillisByStage.merge(reader.stage(), longestWaitMillis, Math::max);
    }
    leave(task);
    return true;
  }

  private synchronized long longestWaitMillis(long stage) {
    return longestWaitMillisByStage.getOrDefault(stage, 0L);
  }

  private synchronized void leave(long task) {
    Optional.ofNullable(inside.remove(task))
        .flatMap(Reader::session)
        .filter(link -> !link.isClosed())
        .ifPresent(idle::add);
  }

  /** How many nanoseconds the task must wait before it reads these rows. */
  long takeRows(int rows) {
    return rowLimiter.map(limiter -> limiter.reservePermits(rows).toNanos()).orElse(0L);
  }

  @Override
  public void close() {
    context.removeSparkListener(this);
    rpcEnv().stop(reference);
    spares.close();
  }
}
