package dev.weft.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.api.RunEvent;
import dev.weft.api.RunListener;
import dev.weft.api.ScriptOutcome;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.ParameterValues;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Script;
import dev.weft.pipeline.Secrets;
import dev.weft.source.Transaction;
import dev.weft.spark.Cancellation;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/** Runs the scripts of one run. */
public record Scripts(
    Pipeline pipeline, ParameterValues parameters, String runId, RunListener listener) {
  private static final Duration TIME_FOR_LAST_OUTPUT = Duration.ofSeconds(1);

  /** Notes the parameters that a script uses and the file does not declare. */
  public static void check(Pipeline pipeline, ParameterValues parameters, Problems problems) {
    for (Script script : pipeline.scripts().values()) {
      if (script.work() instanceof Script.Statements statements
          && pipeline.sources().containsKey(statements.source())) {
        Transaction transaction =
            new Transaction(pipeline.sources().get(statements.source()), pipeline.timezone());
        statements.sql().forEach(sql -> problems.passes(() -> transaction.check(sql, parameters)));
      }
    }
  }

  /** Throws nothing: a failure is in the outcome. */
  public ScriptOutcome run(Script script, Cancellation cancellation) {
    Instant start = Instant.now();
    listener.on(new RunEvent.ScriptStarted(script.label()));
    // A program inherits Weft's environment, and may print it.
    Secrets secrets = pipeline.secrets().and(Secrets.ofEnvironment(System.getenv()));
    Transcript transcript =
        new Transcript(
            secrets, line -> listener.on(new RunEvent.ScriptPrinted(script.label(), line)));
    String fault = "";
    try (Cancellation own = cancellation.within(script.timeout())) {
      try {
        if (script.work() instanceof Script.Statements statements) {
          new Transaction(
                  Objects.requireNonNull(pipeline.sources().get(statements.source())),
                  pipeline.timezone())
              .execute(statements.sql(), parameters, own, transcript::add);
        } else {
          execute((Script.Program) script.work(), own, transcript);
        }
      } catch (Failure failure) {
        fault = own.reason().orElse(secrets.mask(String.valueOf(failure.getMessage())));
      }
    }
    return new ScriptOutcome(
        script.name(),
        fault.isEmpty() ? ScriptOutcome.Status.SUCCEEDED : ScriptOutcome.Status.FAILED,
        fault,
        Duration.between(start, Instant.now()),
        transcript.finish());
  }

  private void execute(Script.Program program, Cancellation cancellation, Transcript transcript) {
    String id = UUID.randomUUID().toString();
    Process process = start(program, id);
    ProcessTree tree = new ProcessTree(process.toHandle(), id);
    cancellation.onCancel(tree::end);
    Thread reader = new Thread(() -> transcript.read(process.inputReader(UTF_8)), "weft-script");
    reader.setDaemon(true);
    reader.start();
    int exitCode = process.onExit().join().exitValue();
    // What it left running would outlive the run's lease.
    tree.end();
    try {
      reader.join(TIME_FOR_LAST_OUTPUT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (exitCode != 0 || cancellation.isCancelled()) {
      throw new Failure(
          program.place(),
          "ended with the exit code %d.\nIts output is in the run's log.".formatted(exitCode));
    }
  }

  private Process start(Script.Program program, String id) {
    ProcessBuilder builder =
        new ProcessBuilder(program.command())
            .directory(program.place().folder().toFile())
            .redirectErrorStream(true);
    try {
      Map<String, String> environment = builder.environment();
      environment.putAll(program.environment());
      parameters
          .asText()
          .forEach(
              (name, value) ->
                  environment.put("WEFT_PARAM_" + name.toUpperCase(Locale.ROOT), value));
      environment.putAll(
          Map.of(
              "WEFT_RUN_ID",
              runId,
              "WEFT_LAKE",
              pipeline.lake().value(),
              ProcessTree.VARIABLE,
              id));
      Process process = builder.start();
      process.getOutputStream().close();
      return process;
    } catch (IOException | IllegalArgumentException e) {
      throw new Failure(
          program.place(),
          "cannot be started: %s\nInstall %s, or mend its path."
              .formatted(e.getMessage(), program));
    }
  }
}
