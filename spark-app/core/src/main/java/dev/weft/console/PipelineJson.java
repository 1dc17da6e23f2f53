package dev.weft.console;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.history.Health;
import dev.weft.history.TableHealth;
import dev.weft.observe.StatusReport;
import dev.weft.pipeline.DerivedTable;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Parameter;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.QuarantineTable;
import dev.weft.pipeline.Secrets;
import dev.weft.pipeline.Table;
import dev.weft.plan.Lineage;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A pipeline as a graph: its tables with their states, and the columns that flow between them. */
final class PipelineJson {
  private PipelineJson() {}

  static ObjectNode of(Health health, Lineage lineage) {
    Pipeline pipeline = health.pipeline();
    ObjectNode json = Json.object().put("name", pipeline.name().value());
    ArrayNode tables = json.putArray("tables");
    ArrayNode edges = json.putArray("edges");
    for (TableHealth known : health.tables()) {
      Table table = known.table();
      tables.add(of(known));
      Map<String, Set<String>> carried = carriedInto(table, lineage);
      for (Table input : pipeline.inputsOf(table)) {
        edges
            .addObject()
            .put("from", input.name())
            .put("to", table.name())
            .put("how", how(input, table, pipeline))
            .set("columns", Json.texts(carried.getOrDefault(input.name(), Set.of())));
      }
    }
    ArrayNode parameters = json.putArray("parameters");
    for (Parameter parameter : pipeline.parameters().values()) {
      boolean secret = Secrets.soundsSecret(parameter.name());
      parameters
          .addObject()
          .put("name", parameter.name())
          .put("type", Names.fold(parameter.type().name()))
          .put("secret", secret)
          .put("required", parameter.defaultValue().isEmpty())
          .put(
              "default",
              parameter
                  .defaultValue()
                  .filter(value -> !secret)
                  .map(value -> pipeline.secrets().mask(value.value()))
                  .orElse(null));
    }
    return json;
  }

  static ObjectNode of(TableHealth health) {
    Table table = health.table();
    String state =
        health.failure().isPresent()
            ? "failing"
            : health.sourceMoment().isEmpty() && health.recent().isEmpty()
                ? "new"
                : health.isLate(Instant.now()) ? "late" : "ok";
    return Json.object()
        .put("name", table.name())
        .put("layer", table.layer().label())
        .put("state", state)
        .put("source_moment", health.sourceMoment().map(Instant::toString).orElse(null))
        .put("freshness_seconds", table.header().freshness().map(Duration::toSeconds).orElse(null))
        .put("rows", health.lastSuccess().map(last -> last.rows().orElseThrow()).orElse(null))
        .set("remarks", Json.texts(StatusReport.remarks(health)));
  }

  /** By input, the columns that give values or decide rows. */
  private static Map<String, Set<String>> carriedInto(Table table, Lineage lineage) {
    Map<String, Set<String>> carried = new HashMap<>();
    if (lineage.tables().contains(table.name())) {
      Stream.concat(
              lineage.columnsOf(table.name()).stream(),
              Stream.of(Lineage.Node.rowsOf(table.name())))
          .flatMap(node -> lineage.sourcesOf(node).stream())
          .filter(node -> !node.isRows())
          .forEach(
              node ->
                  carried
                      .computeIfAbsent(node.table(), name -> new LinkedHashSet<>())
                      .add(node.column()));
    }
    return carried;
  }

  private static String how(Table input, Table table, Pipeline pipeline) {
    if (table instanceof QuarantineTable) {
      return "the rows that fail its checks";
    } else if (!pipeline.named(table.madeOf()).contains(input)) {
      return "a check refers to it";
    }
    List<String> joins =
        table instanceof DerivedTable derived
            ? derived.joins().stream()
                .filter(join -> join.table().value().equalsIgnoreCase(input.name()))
                .map(
                    join ->
                        join.type().label()
                            + " join "
                            + pipeline.secrets().maskFormula(TableJson.conditionOf(join)))
                .toList()
            : List.of();
    return joins.isEmpty() ? "made from it" : String.join("; ", joins);
  }
}
