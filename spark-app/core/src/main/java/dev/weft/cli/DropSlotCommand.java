package dev.weft.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "drop-slot",
    description = "Drop the replication slot with which PostgreSQL keeps its log for the pipeline.")
final class DropSlotCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(index = "0", paramLabel = "FILE", description = "The pipeline file.")
  private Path file;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "SOURCE",
      description = "Default: every PostgreSQL source.")
  private @Nullable String source;

  @Override
  public Integer call() {
    parent
        .weft()
        .operations()
        .dropSlots(file, Optional.ofNullable(source), line -> parent.print(List.of(line)));
    return WeftCommand.DONE;
  }
}
