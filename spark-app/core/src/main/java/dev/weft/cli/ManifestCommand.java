package dev.weft.cli;

import dev.weft.observe.TimetableReport;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "manifest",
    description = "Write the files from which Airflow makes a DAG for each pipeline.")
final class ManifestCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(paramLabel = "FILE", arity = "1..*", description = "All the pipeline files.")
  private List<Path> files;

  @Option(
      names = "--to",
      paramLabel = "FOLDER",
      description = "The folder of weft_dags.py (default: ${DEFAULT-VALUE}).")
  private Path folder = Path.of("dags");

  @Override
  public Integer call() {
    parent.print(
        parent.weft().operations().manifest(files, folder).stream()
            .map(TimetableReport::describe)
            .toList());
    parent.print(
        List.of(
            "Wrote "
                + folder.resolve("manifest.json")
                + ". Airflow starts no task whose pool it lacks, so run:",
            "  airflow pools import " + folder.resolve("pools.json")));
    return WeftCommand.DONE;
  }
}
