package dev.weft.console;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.api.TableRequest;
import dev.weft.lake.Bookkeeping;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Check;
import dev.weft.pipeline.DerivedTable;
import dev.weft.pipeline.FileSource;
import dev.weft.pipeline.Join;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Origin;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Publication;
import dev.weft.pipeline.QuarantineTable;
import dev.weft.pipeline.QueryTable;
import dev.weft.pipeline.Table;
import dev.weft.pipeline.Text;
import dev.weft.pipeline.TransformTable;
import dev.weft.plan.Lineage;
import dev.weft.plan.ResolvedTable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** One table's definition, schema, lineage and checks. Nothing comes from the file's own text. */
record TableJson(Pipeline pipeline, Table table, Lineage lineage) {
  ObjectNode of(Optional<TableVersion> stored) {
    ObjectNode json =
        Json.object()
            .put("name", table.name())
            .put("layer", table.layer().label())
            .put("description", table.header().description().orElse(null))
            .put("version", stored.map(TableVersion::version).orElse(null))
            .put("rows", stored.map(TableVersion::rowCount).orElse(null))
            .put("place", table.place().about("").toString());
    json.set("inputs", Json.texts(pipeline.inputsOf(table).stream().map(Table::name).toList()));
    json.set("users", Json.texts(pipeline.usersOf(table).map(Table::name).toList()));
    ArrayNode definition = json.putArray("definition");
    define(
        (key, values) -> {
          if (!values.isEmpty()) {
            definition
                .addObject()
                .put("key", key)
                .set("values", Json.texts(values.stream().map(this::shown).toList()));
          }
        });
    ArrayNode joins = json.putArray("joins");
    for (Join join : table instanceof DerivedTable derived ? derived.joins() : List.<Join>of()) {
      joins
          .addObject()
          .put("table", join.table().value())
          .put("as", join.alias())
          .put("type", join.type().label())
          .put("condition", shown(conditionOf(join)))
          .put(
              "matches",
              join.many()
                  ? "all are kept"
                  : join.pick()
                      .map(order -> "the first by " + shown(order.value()))
                      .orElse("at most one"));
    }
    ArrayNode checks = json.putArray("checks");
    Map<String, Long> failing =
        stored
            .flatMap(TableVersion::bookkeeping)
            .map(kept -> kept.checked().failing())
            .orElse(Map.of());
    table
        .header()
        .checks()
        .forEach(
            check ->
                checks
                    .addObject()
                    .put("name", check.name())
                    .put("rule", shown(ruleOf(check.rule())))
                    .put("on_fail", Names.fold(check.onFail().name()))
                    .put("failing", failing.getOrDefault(check.name(), 0L)));
    json.put("quarantine", pipeline.quarantineOf(table).map(Table::name).orElse(null));
    addColumns(json.putArray("columns"), stored);
    return json;
  }

  private String shown(String sql) {
    return pipeline.secrets().maskFormula(sql.strip());
  }

  static String conditionOf(Join join) {
    return join.on()
        .map(on -> "on " + StringUtils.normalizeSpace(on.value()))
        .orElse("using " + String.join(", ", Text.values(join.using())));
  }

  private static String ruleOf(Check.Rule rule) {
    if (rule instanceof Check.Reference other) {
      return "%s is in %s (%s)"
          .formatted(
              String.join(", ", Text.values(other.columns())),
              other.table(),
              String.join(", ", Text.values(other.to())));
    }
    return rule instanceof Check.Unique unique
        ? String.join(", ", Text.values(unique.columns())) + " is unique"
        : ((Check.Require) rule).condition().value();
  }

  private void define(BiConsumer<String, List<String>> entry) {
    if (table instanceof BronzeTable copy) {
      entry.accept(
          copy.file().isPresent() ? "file" : "source",
          List.of(copy.file().map(FileSource::path).orElse(copy.source())));
      entry.accept("table", copy.table().stream().toList());
      entry.accept("query", copy.query().stream().toList());
      entry.accept(
          "messages of",
          copy.messages().map(messages -> messages.subscription().queues()).orElse(List.of()));
      entry.accept("where", copy.where().stream().toList());
      entry.accept("exclude", copy.exclude());
      entry.accept("cursor", copy.cursor().map(TableRequest.Cursor::column).stream().toList());
    } else if (table instanceof DerivedTable derived) {
      entry.accept(
          derived.origin() instanceof Origin.Union ? "union" : "from",
          Text.values(derived.origin().tables()));
      entry.accept(
          "branch",
          derived.origin() instanceof Origin.Cases cases
              ? List.of(cases.branch().place().subject())
              : List.of());
      entry.accept("columns", Text.values(derived.columns()));
      entry.accept(
          "calculators",
          derived.calculators().entrySet().stream()
              .map(
                  named ->
                      named.getKey() + " = " + StringUtils.normalizeSpace(named.getValue().value()))
              .toList());
      entry.accept("where", Text.values(derived.where().stream().toList()));
      entry.accept("by", Text.values(derived.by()));
      entry.accept("kpis", Text.values(derived.kpis()));
    } else if (table instanceof QueryTable query) {
      entry.accept("sql", List.of(query.sql().value()));
    } else if (table instanceof TransformTable step) {
      entry.accept("from", List.of(step.from().value()));
      entry.accept("transform", List.of(step.transform().type().value()));
    } else if (table instanceof QuarantineTable held) {
      entry.accept("quarantine of", List.of(held.of().value()));
    }
    entry.accept(
        "snapshot",
        table.header().snapshot().map(period -> Names.fold(period.name())).stream().toList());
    entry.accept("publish", table.header().publication().map(Publication::label).stream().toList());
  }

  /** As they are stored, or else as they will be. */
  private void addColumns(ArrayNode columns, Optional<TableVersion> stored) {
    Optional<ResolvedTable> planned =
        Optional.of(table.name()).filter(lineage.tables()::contains).map(lineage::resolved);
    Map<String, String> comments =
        stored
            .map(TableVersion::comments)
            .or(() -> planned.map(ResolvedTable::comments))
            .orElse(Map.of());
    List<String> key =
        stored
            .flatMap(TableVersion::bookkeeping)
            .flatMap(Bookkeeping::key)
            .or(() -> planned.flatMap(ResolvedTable::key))
            .orElse(List.of());
    for (StructField field :
        stored
            .map(TableVersion::schema)
            .or(() -> planned.map(ResolvedTable::schema))
            .orElseGet(StructType::new)
            .fields()) {
      Lineage.Node node = new Lineage.Node(table.name(), field.name());
      ObjectNode column =
          columns
              .addObject()
              .put("name", field.name())
              .put("type", field.dataType().simpleString())
              .put("key", key.contains(field.name()))
              .put("comment", comments.get(field.name()));
      addNodes(column.putArray("from"), lineage.sourcesOf(node));
      addNodes(column.putArray("feeds"), lineage.usersOf(node));
    }
  }

  private static void addNodes(ArrayNode array, List<Lineage.Node> nodes) {
    nodes.stream()
        .filter(node -> !node.isRows())
        .forEach(node -> array.addObject().put("table", node.table()).put("column", node.column()));
  }
}
