package dev.weft.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description = "Print the completion for bash and zsh. Load it with: source <(weft completion)")
final class CompletionCommand implements Runnable {
  @Spec private CommandSpec self;

  @Override
  public void run() {
    self.commandLine()
        .getOut()
        .print(AutoComplete.bash(self.root().name(), self.root().commandLine()));
  }
}
