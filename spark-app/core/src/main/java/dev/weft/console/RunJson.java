package dev.weft.console;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.api.RunOutcome;
import dev.weft.history.RunRecord;
import dev.weft.lake.Lake;
import dev.weft.observe.Summary;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Secrets;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A run as {@code run --json} prints it, with what a timeline needs. */
final class RunJson {
  static final String RUNNING = "running";

  private RunJson() {}

  /** {@code key} finds this very run, where several share an id. */
  static ObjectNode of(RunOutcome run, String key, Secrets secrets) {
    ObjectNode json =
        Summary.tree(run)
            .put("key", key)
            .put("pipeline", run.pipeline())
            .put("started_at", run.startedAt().toString());
    return json.set("parameters", of(run.parameters(), secrets));
  }

  static ObjectNode of(Map<String, String> parameters, Secrets secrets) {
    ObjectNode json = Json.object();
    new TreeMap<>(parameters)
        .forEach(
            (name, value) ->
                json.put(name, Secrets.soundsSecret(name) ? "***" : secrets.mask(value)));
    return json;
  }

  /** A record has no start for a table, which is placed where its last input ended. */
  static ObjectNode of(RunRecord record, Pipeline pipeline) {
    ObjectNode json =
        of(record.outcome(), record.attemptId(), pipeline.secrets()).put("estimated_starts", true);
    Map<String, Double> ends = new HashMap<>();
    for (JsonNode table : json.get("tables")) {
      String name = table.get("name").asText();
      double start =
          pipeline.table(name).stream()
              .flatMap(known -> pipeline.inputsOf(known).stream())
              .mapToDouble(input -> ends.getOrDefault(input.name(), 0.0))
              .max()
              .orElse(0);
      ((ObjectNode) table).put("start_seconds", start);
      ends.put(name, start + table.get("seconds").asDouble());
    }
    return json;
  }

  /** Of another process's run, only its lease is seen until it ends. */
  static ObjectNode of(Lake.Holding holding, Pipeline pipeline) {
    return of(
            new RunOutcome(
                holding.runId(),
                pipeline.name().value(),
                RunOutcome.Status.SUCCEEDED,
                holding.since(),
                Duration.between(holding.since(), Instant.now()),
                Map.of(),
                List.of()),
            holding.runId(),
            pipeline.secrets())
        .put("status", RUNNING)
        .put("elsewhere", holding.process());
  }

  /** For a list: the tables are counted by their modes. */
  static ObjectNode brief(ObjectNode run) {
    ObjectNode counts = run.putObject("modes");
    run.get("tables")
        .forEach(
            table ->
                counts.put(
                    table.get("mode").asText(),
                    counts.path(table.get("mode").asText()).asInt() + 1));
    return run.remove(List.of("tables", "scripts", "published"));
  }
}
