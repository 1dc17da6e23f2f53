package dev.weft.cli;

import dev.weft.observe.ResultFormat;
import dev.weft.plan.KpiQuestion;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "kpi", description = "Compute KPIs at any grain, from their one definition.")
final class KpiCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(index = "0", paramLabel = "FILE", description = "The pipeline file.")
  private Path file;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "KPI",
      description = "Names from \"kpis\".")
  private List<String> kpis = List.of();

  @Option(
      names = "--by",
      paramLabel = "COLUMN",
      description =
          "Columns, with commas between them; or one \"EXPRESSION AS name\". May be repeated.")
  private List<String> by = new ArrayList<>();

  @Option(
      names = "--from",
      paramLabel = "TABLE",
      description = "A table that lists the KPI, to follow; or any other, to compute it from.")
  private @Nullable String from;

  @Option(names = "--where", paramLabel = "CONDITION", description = "Only the rows that meet it.")
  private @Nullable String where;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "table (default), csv, json or spreadsheet.")
  private ResultFormat format = ResultFormat.TABLE;

  @Override
  public Integer call() {
    List<String> grain =
        by.stream()
            .flatMap(
                item ->
                    item.matches("(?U)[\\w.,\\s]+")
                        ? Arrays.stream(item.split(",")).map(String::strip)
                        : Stream.of(item))
            .toList();
    parent
        .weft()
        .kpi(
            file,
            new KpiQuestion(kpis, grain, Optional.ofNullable(where), Optional.ofNullable(from)),
            (basis, result) -> {
              parent.terminal().err().println("From " + basis + ".");
              format.print(result, parent.terminal().out());
            });
    return WeftCommand.DONE;
  }
}
