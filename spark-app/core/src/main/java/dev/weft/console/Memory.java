package dev.weft.console;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Answers that cost Spark jobs. One that is out of date is computed again, and while a run keeps
 * Spark too busy for that, the old one is given and marked.
 */
final class Memory<T> {
  private static final int MOST_ANSWERS = 100;
  private static final long MILLIS_OF_PATIENCE = 250;

  private final Map<String, Entry<T>> entries = new LRUMap<>(MOST_ANSWERS);
  private final Executor threads;

  /** {@code refreshing} says that a newer one is on its way. */
  record Known<T>(T value, boolean refreshing) {}

  private record Entry<T>(String stamp, CompletableFuture<T> answer, Optional<T> older) {
    Optional<T> best() {
      return answer.isDone() && !answer.isCompletedExceptionally()
          ? Optional.of(answer.join())
          : older;
    }
  }

  Memory(Executor threads) {
    this.threads = threads;
  }

  /** An answer holds for as long as the stamp is the same. */
  Known<T> recall(String question, String stamp, Supplier<T> work) {
    Entry<T> entry = entryFor(question, stamp, work);
    try {
      T value =
          entry.older().isEmpty()
              ? entry.answer().get()
              : entry.answer().get(MILLIS_OF_PATIENCE, TimeUnit.MILLISECONDS);
      return new Known<>(value, !entry.stamp().equals(stamp));
    } catch (TimeoutException e) {
      return new Known<>(entry.older().orElseThrow(), true);
    } catch (ExecutionException | InterruptedException e) {
      forget(question);
      throw ExceptionUtils.asRuntimeException(Objects.requireNonNullElse(e.getCause(), e));
    }
  }

  private synchronized Entry<T> entryFor(String question, String stamp, Supplier<T> work) {
    Entry<T> entry = entries.get(question);
    if (entry == null || (entry.answer().isDone() && !entry.stamp().equals(stamp))) {
      // An old answer must not go on hiding that the new ones fail.
      entry =
          new Entry<>(
              stamp,
              CompletableFuture.supplyAsync(work, threads),
              entry == null || entry.answer().isCompletedExceptionally()
                  ? Optional.empty()
                  : entry.best());
      entries.put(question, entry);
    }
    return entry;
  }

  private synchronized void forget(String question) {
    entries.remove(question);
  }
}
