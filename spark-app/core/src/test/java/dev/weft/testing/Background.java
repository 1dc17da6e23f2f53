package dev.weft.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.cli.Terminal;
import dev.weft.cli.WeftCommand;
import dev.weft.spark.Cancellation;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A command on a thread of this process, which closing stops as Ctrl-C would. */
public final class Background implements AutoCloseable {
  private final StringWriter output = new StringWriter();
  private final Cancellation cancellation = new Cancellation();
  private final CompletableFuture<Integer> exitCode;

  public Background(Map<String, String> environment, String... arguments) {
    PrintWriter both = new PrintWriter(output, true);
    exitCode =
        CompletableFuture.supplyAsync(
            () ->
                WeftCommand.execute(
                    new Terminal(both, both, false, environment), cancellation, arguments),
            work -> new Thread(work).start());
  }

  public String output() {
    return output.toString();
  }

  public void await(String text) {
    try {
      Environment.await(() -> output().contains(text) || exitCode.isDone());
    } finally {
      assertThat(output()).contains(text);
    }
  }

  /** Gives the exit code. */
  public int stop() {
    cancellation.cancel();
    return exitCode.join();
  }

  @Override
  public void close() {
    stop();
  }
}
