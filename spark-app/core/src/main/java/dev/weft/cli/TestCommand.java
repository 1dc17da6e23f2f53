package dev.weft.cli;

import dev.weft.observe.Reports;
import dev.weft.run.Trial;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "test", description = "Run the pipeline's own tests, with no source or lake.")
final class TestCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(
      paramLabel = "FILE",
      description = "The pipeline file. The tests of NAME.conf are in NAME.test.hocon.")
  private Path file;

  @Option(names = "--only", split = ",", paramLabel = "TEST", description = "Only these tests.")
  private List<String> only = new ArrayList<>();

  @Override
  public Integer call() {
    List<Trial.Result> results = new ArrayList<>();
    parent
        .weft()
        .test(
            file,
            only,
            result -> {
              results.add(result);
              parent.print(Reports.lines(result));
            });
    long failed = results.stream().filter(result -> !result.differences().isEmpty()).count();
    parent.print(List.of("%d passed, %d failed.".formatted(results.size() - failed, failed)));
    return failed == 0 ? WeftCommand.DONE : WeftCommand.DIFFERENT;
  }
}
