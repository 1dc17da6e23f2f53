package dev.weft.source;

import java.io.Serializable;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.util.RpcUtils;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag$;

/** A task's side of the {@link ConnectionGate}. */
final class GateClient implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final long MILLIS_BETWEEN_TRIES = 25;

  private final String gateName;
  private final int rowsPerTake;
  private transient @Nullable RpcEndpointRef gate;
  private transient @Nullable SpareLinks spares;
  private transient int rowsLeft;

  /** Without a limit on rows, {@code rowsPerTake} is 0. */
  GateClient(String gateName, int rowsPerTake) {
    this.gateName = gateName;
    this.rowsPerTake = rowsPerTake;
  }

  /** Waits for this task's turn. Gives a session to use, or nothing if the task is to connect. */
  Optional<Link> enter(TaskContext task) throws InterruptedException {
    long[] request = {
      ConnectionGate.ENTER, task.taskAttemptId(), task.stageId(), task.partitionId()
    };
    Object reply = ask(request);
    while (ConnectionGate.WAIT.equals(reply)) {
      task.killTaskIfInterrupted();
      Thread.sleep(MILLIS_BETWEEN_TRIES);
      reply = ask(request);
    }
    if (ConnectionGate.NONE_LEFT.equals(reply)) {
      throw Endpoint.momentLost("every connection that held this run's snapshot was dropped.");
    }
    spares = reply instanceof SpareLinks shared ? shared : null;
    return reply instanceof Link session ? Optional.of(session) : Optional.empty();
  }

  /** For a task that has entered, and is to connect. A cluster has none. */
  Optional<SpareLinks> spares() {
    return Optional.ofNullable(spares);
  }

  /** The longest silence of the source after which another split of this query went on. */
  long longestGoodWaitMillis(TaskContext task) {
    return (Long) ask(ConnectionGate.LONGEST_WAIT, task.stageId());
  }

  void leave(TaskContext task, long longestWaitMillis) {
    // A killed task cannot wait for a reply; the gate hears of its end from Spark.
    if (!task.isInterrupted()) {
      ask(ConnectionGate.LEAVE, task.taskAttemptId(), longestWaitMillis);
    }
  }

  /** Waits, where rows are limited, until one more may be read. */
  void takeRow() throws InterruptedException {
    if (rowsPerTake > 0 && --rowsLeft < 0) {
      TimeUnit.NANOSECONDS.sleep((Long) ask(ConnectionGate.TAKE_ROWS, rowsPerTake));
      rowsLeft = rowsPerTake - 1;
    }
  }

  private Object ask(long... request) {
    if (gate == null) {
      gate = RpcUtils.makeDriverRef(gateName, SparkEnv.get().conf(), SparkEnv.get().rpcEnv());
    }
    return gate.askSync(request, ClassTag$.MODULE$.AnyRef());
  }
}
