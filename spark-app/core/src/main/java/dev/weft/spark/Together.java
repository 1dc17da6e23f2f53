package dev.weft.spark;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Does pieces of one table's work at once, since a small Spark job keeps only one core busy. */
public final class Together {
  private Together() {}

  /** Gives their results in order. Even if one fails, all have ended when its error is thrown. */
  public static <T> List<T> get(List<? extends Supplier<T>> pieces) {
    if (pieces.size() < 2) {
      return pieces.stream().map(Supplier::get).toList();
    }
    // Unlike a pool's, a new thread has the job group, session and class loader of this one.
    List<CompletableFuture<T>> results =
        pieces.stream()
            .map(
                piece ->
                    CompletableFuture.<T>supplyAsync(
                        piece, work -> new Thread(work, Thread.currentThread().getName()).start()))
            .toList();
    try {
      CompletableFuture.allOf(results.toArray(CompletableFuture[]::new)).join();
    } catch (CompletionException e) {
      throw ExceptionUtils.asRuntimeException(e.getCause());
    }
    return results.stream().map(CompletableFuture::join).toList();
  }
}
