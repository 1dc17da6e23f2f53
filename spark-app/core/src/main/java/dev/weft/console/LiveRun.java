package dev.weft.console;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.api.PublishOutcome;
import dev.weft.api.RunEvent;
import dev.weft.api.RunListener;
import dev.weft.api.RunOutcome;
import dev.weft.api.ScriptOutcome;
import dev.weft.api.TableOutcome;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Table;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** A run of this process, as far as its events have told. */
final class LiveRun implements RunListener {
  private final Pipeline pipeline;
  private final String id;
  private final Map<String, String> parameters;
  private final Instant startedAt = Instant.now();
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private final Map<String, Instant> starts = new HashMap<>();
  private final Map<String, RunEvent.TableProgressed> progress = new HashMap<>();
  private final Map<String, TableOutcome> tables = new HashMap<>();
  private final Map<String, ScriptOutcome> scripts = new LinkedHashMap<>();
  private final List<PublishOutcome> published = new ArrayList<>();
  private Optional<RunOutcome> outcome = Optional.empty();
  private Optional<String> error = Optional.empty();

  LiveRun(Pipeline pipeline, String id, Map<String, String> parameters) {
    this.pipeline = pipeline;
    this.id = id;
    this.parameters = parameters;
  }

  String id() {
    return id;
  }

  String pipeline() {
    return pipeline.name().value();
  }

  CompletableFuture<Boolean> ended() {
    return ended;
  }

  @Override
  public synchronized void on(RunEvent event) {
    if (event instanceof RunEvent.RunStarted) {
      // A run that lost its snapshot begins again.
      List.of(starts, progress, tables, scripts).forEach(Map::clear);
      published.clear();
    } else if (event instanceof RunEvent.TableStarted table) {
      starts.put(table.table(), Instant.now());
    } else if (event instanceof RunEvent.TableProgressed table) {
      progress.put(table.table(), table);
    } else if (event instanceof RunEvent.TableFinished table) {
      tables.put(table.outcome().label(), table.outcome());
    } else if (event instanceof RunEvent.ScriptStarted script) {
      starts.put(script.script(), Instant.now());
    } else if (event instanceof RunEvent.ScriptFinished script) {
      scripts.put(script.outcome().label(), script.outcome());
    } else if (event instanceof RunEvent.Published copy) {
      published.add(copy.outcome());
    }
  }

  synchronized void end(RunOutcome result) {
    outcome = Optional.of(result);
    ended.complete(true);
  }

  /** For a run that has no outcome. */
  synchronized void fail(RunOutcome.Status status, String why) {
    error = Optional.of(why);
    end(soFar(status));
  }

  private RunOutcome soFar(RunOutcome.Status status) {
    return new RunOutcome(
        id,
        pipeline(),
        status,
        startedAt,
        Duration.between(startedAt, Instant.now()),
        parameters,
        List.copyOf(tables.values()),
        List.copyOf(scripts.values()),
        List.copyOf(published));
  }

  synchronized ObjectNode json() {
    RunOutcome known = outcome.orElseGet(() -> soFar(RunOutcome.Status.SUCCEEDED));
    ObjectNode json = RunJson.of(known, id, pipeline.secrets()).put("error", error.orElse(null));
    if (outcome.isEmpty()) {
      json.put("status", RunJson.RUNNING);
      ArrayNode ended = json.withArrayProperty("tables");
      Map<String, JsonNode> byName =
          ended
              .valueStream()
              .collect(Collectors.toMap(table -> table.get("name").asText(), table -> table));
      ended
          .removeAll()
          .addAll(
              pipeline.tables().stream()
                  .map(
                      table ->
                          Objects.requireNonNullElseGet(
                              byName.get(table.name()), () -> unfinished(table)))
                  .toList());
      pipeline.scripts().values().stream()
          .filter(
              script -> starts.containsKey(script.label()) && !scripts.containsKey(script.label()))
          .forEach(
              script ->
                  json.withArrayProperty("scripts")
                      .addObject()
                      .put("name", script.name())
                      .put("status", RunJson.RUNNING)
                      .put("reason", "")
                      .put("seconds", secondsSince(script.label()))
                      .putArray("output"));
    }
    json.get("tables")
        .forEach(
            table ->
                ((ObjectNode) table)
                    .put(
                        "start_seconds",
                        Optional.ofNullable(
                                starts.get(
                                    table.get("layer").asText() + "." + table.get("name").asText()))
                            .map(
                                start ->
                                    Duration.between(known.startedAt(), start).toMillis() / 1000.0)
                            .orElse(0.0)));
    return json;
  }

  private double secondsSince(String label) {
    return Duration.between(starts.getOrDefault(label, Instant.now()), Instant.now()).toMillis()
        / 1000.0;
  }

  private ObjectNode unfinished(Table table) {
    RunEvent.TableProgressed tasks = progress.get(table.label());
    ObjectNode json =
        Json.object()
            .put("name", table.name())
            .put("layer", table.layer().label())
            .put("mode", starts.containsKey(table.label()) ? RunJson.RUNNING : "waiting")
            .put(
                "reason",
                tasks == null
                    ? ""
                    : "%d of %d tasks done".formatted(tasks.tasksDone(), tasks.tasks()))
            .put("seconds", secondsSince(table.label()));
    json.putArray("notes");
    return json;
  }
}
