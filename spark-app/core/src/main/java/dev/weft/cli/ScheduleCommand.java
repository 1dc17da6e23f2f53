package dev.weft.cli;

import dev.weft.observe.TimetableReport;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "schedule", description = "Show when the pipelines' runs meet on a source.")
final class ScheduleCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(paramLabel = "FILE", arity = "1..*", description = "The pipeline files.")
  private List<Path> files;

  @Override
  public Integer call() {
    parent.print(TimetableReport.lines(parent.weft().operations().schedule(files)));
    return WeftCommand.DONE;
  }
}
