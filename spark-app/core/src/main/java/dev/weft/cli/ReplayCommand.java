package dev.weft.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "replay", description = "Send a table's dead letters back to their queues.")
final class ReplayCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(index = "0", paramLabel = "FILE", description = "The pipeline file.")
  private Path file;

  @Parameters(index = "1", paramLabel = "TABLE", description = "A bronze table that reads queues.")
  private String table;

  @Override
  public Integer call() {
    long count = parent.weft().operations().replay(file, table);
    parent.print(
        List.of(
            count == 0
                ? "No dead letter is waiting."
                : "Sent %d back. The next run reads them.".formatted(count)));
    return WeftCommand.DONE;
  }
}
