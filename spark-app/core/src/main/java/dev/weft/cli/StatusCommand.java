package dev.weft.cli;

import dev.weft.history.Health;
import dev.weft.messages.QueueState;
import dev.weft.observe.StatusReport;
import dev.weft.source.RetainedLog;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "status", description = "Show how fresh each table is, and the last runs.")
final class StatusCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(paramLabel = "FILE", description = "The pipeline file.")
  private Path file;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Option(
      names = "--notify",
      description = "Also send the metrics, and tell the webhook of late tables.")
  private boolean notifies;

  @Override
  public Integer call() {
    Health health = parent.weft().operations().status(file);
    List<QueueState> queues = parent.weft().operations().queues(health.pipeline());
    if (notifies) {
      parent.weft().operations().announce(health, queues);
    }
    List<RetainedLog> logs = parent.weft().operations().retainedLogs(health.pipeline());
    parent.print(
        json
            ? List.of(StatusReport.json(health, logs, queues))
            : StatusReport.lines(health, logs, queues));
    return health.late().isEmpty() ? WeftCommand.DONE : WeftCommand.DIFFERENT;
  }
}
