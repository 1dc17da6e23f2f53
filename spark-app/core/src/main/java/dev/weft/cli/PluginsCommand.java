package dev.weft.cli;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Place;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "plugins",
    description = "List the built-in and the installed plugins, with their settings.")
final class PluginsCommand implements Callable<Integer> {
  @ParentCommand private WeftCommand parent;

  @Parameters(
      arity = "0..1",
      paramLabel = "FILE",
      description = "A pipeline file, or its folder. Default: this folder.")
  private Path file = Path.of("");

  @Override
  public Integer call() {
    Path path = file.toAbsolutePath();
    if (!Files.exists(path)) {
      throw new Mistake(Place.argument(file.toString()), "there is no such file.\nCheck the path.");
    }
    parent
        .weft()
        .plugins(
            Files.isDirectory(path) ? path : new Place(path.toString(), 0, "").folder(),
            parent::print);
    return WeftCommand.DONE;
  }
}
