package dev.weft.cli;

import dev.weft.app.Weft;
import dev.weft.observe.LineageReport;
import dev.weft.plan.Lineage;
import dev.weft.run.RunOptions;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "lineage", description = "Show where a column comes from, and all that it feeds.")
final class LineageCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(index = "0", paramLabel = "FILE", description = "The pipeline file.")
  private Path file;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "TABLE[.COLUMN]",
      description = "Default: all tables.")
  private @Nullable String subject;

  @Option(names = "--param", paramLabel = "NAME=VALUE", description = "A parameter's value.")
  private Map<String, String> parameters = new LinkedHashMap<>();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "text (default), json or mermaid.")
  private LineageReport.Format format = LineageReport.Format.TEXT;

  @Override
  public Integer call() {
    Lineage lineage =
        parent.weft().lineage(new Weft.Request(file, parameters, List.of(), RunOptions.USUAL));
    parent.print(
        new LineageReport(lineage, Optional.ofNullable(subject).map(lineage::find)).lines(format));
    return WeftCommand.DONE;
  }
}
