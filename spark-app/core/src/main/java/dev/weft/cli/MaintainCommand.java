package dev.weft.cli;

import dev.weft.observe.Reports;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Place;
import dev.weft.run.Maintenance;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "maintain",
    description = "Compact the tables, and remove files that are no longer needed.")
final class MaintainCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(paramLabel = "FILE", description = "The pipeline file.")
  private Path file;

  @Option(
      names = "--keep-hours",
      paramLabel = "N",
      description = "How long old versions stay readable; at most the default, ${DEFAULT-VALUE}.")
  private long keepHours = Maintenance.LONGEST_KEEP.toHours();

  @Option(
      names = "--purge",
      split = ",",
      paramLabel = "TABLE",
      description = "Remove all old files of just these tables, at once.")
  private @Nullable List<String> purged;

  @Option(names = "--wait", description = "Wait while a run holds the pipeline.")
  private boolean waits;

  @Override
  public Integer call() {
    if (keepHours < 0 || keepHours > Maintenance.LONGEST_KEEP.toHours()) {
      throw new Mistake(
          Place.argument("--keep-hours"),
          "must be from 0 to %d, after which Delta forgets when a file was removed."
              .formatted(Maintenance.LONGEST_KEEP.toHours()));
    }
    parent
        .weft()
        .operations()
        .maintain(
            file,
            new Maintenance.Options(
                Duration.ofHours(keepHours), Objects.requireNonNullElse(purged, List.of()), waits),
            done -> parent.print(Reports.lines(done)));
    return WeftCommand.DONE;
  }
}
