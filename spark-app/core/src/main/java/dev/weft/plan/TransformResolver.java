package dev.weft.plan;

import static java.util.Objects.requireNonNull;

import dev.weft.api.Plugin;
import dev.weft.api.Settings;
import dev.weft.api.Transformer;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Text;
import dev.weft.pipeline.TransformTable;
import dev.weft.plugin.Declared;
import dev.weft.plugin.Meanings;
import dev.weft.plugin.Plugins;
import dev.weft.spark.SparkMessages;
import dev.weft.transform.TransformDerivation;
import io.javalin.http.Context;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Resolves a table that a plugin makes, by showing the plugin a table without rows. */
final class TransformResolver implements Resolver {
  private final Context context;
  private final TransformTable table;
  private final Place place;
  private final String from;
  private Shape input = Shape.UNKNOWN;
  private @Nullable Tried tried;

  private record Tried(Transformer plugin, Settings settings, LogicalPlan plan) {}

  TransformResolver(Context context, TransformTable table) {
    this.context = context;
    this.table = table;
    place = table.transform().settings().place();
    from = context.nameOf(table.from());
  }

  @Override
  public Shape resolve(Map<String, Shape> shapes) {
    input = shapes.getOrDefault(from, Shape.UNKNOWN);
    tried = context.problems().attempt(this::tryOut).orElse(null);
    if (tried == null) {
      return Shape.UNKNOWN;
    }
    AnalysedPlans.bronzeColumnsNamed(tried.plan(), Map.of(from, input))
        .forEach(origin -> context.uses().accept(origin, place));
    return AnalysedPlans.shapeOf(
        tried.plan(), List.of(input), table.key(), place, context.problems());
  }

  private Tried tryOut() {
    Text type = table.transform().type();
    List<Transformer> known = context.constants().plugins().transformers();
    Transformer plugin =
        Plugins.named(known, type.value())
            .orElseThrow(
                () ->
                    type.value().isEmpty()
                        ? Mistake.alreadyReported()
                        : new Mistake(
                            type.place(),
                            Names.unknown(
                                "transformer",
                                type.value(),
                                known.stream().map(Plugin::name).toList())));
    Settings settings = new Declared(plugin.settings()).check(table.transform().settings());
    if (!input.isWhole()) {
      throw Mistake.alreadyReported();
    }
    Dataset<Row> none =
        context.sql().rowsOf(AnalysedPlans.asInput(from, context.sql().empty(input.schema())));
    try {
      return new Tried(
          plugin, settings, plugin.transform(none, settings).queryExecution().analyzed());
    } catch (Exception | LinkageError e) {
      throw new Mistake(
          place,
          context
              .pipeline()
              .secrets()
              .mask(
                  "%s cannot take %s: %s\nCheck its settings against that table's columns."
                      .formatted(plugin.name(), from, SparkMessages.brief(e))));
    }
  }

  @Override
  public ResolvedTable.Derive recipe(Shape shape) {
    Tried known = requireNonNull(tried);
    Optional<List<String>> kept =
        input
            .key()
            .filter(
                key ->
                    key.stream()
                        .allMatch(
                            column ->
                                shape.columns().contains(column)
                                    && shape.typeOf(column).equals(input.typeOf(column))));
    Optional<String> obstacle =
        !known.plugin().rowByRow()
            ? Optional.of("a transformer that does not work row by row")
            : kept.isEmpty()
                ? Optional.of("a transformer whose rows lack their input's key")
                : Optional.empty();
    return new ResolvedTable.Derive(
        new TransformDerivation(
            from,
            rows -> sameColumns(known.plugin().transform(rows, known.settings()), shape),
            kept.orElse(List.of())),
        known.plugin().deterministic() && AnalysedPlans.isDeterministic(known.plan()),
        obstacle,
        Optional.empty(),
        Optional.empty(),
        () -> PlanSources.of(known.plan()));
  }

  private Dataset<Row> sameColumns(Dataset<Row> rows, Shape shape) {
    if (!DataType.equalsIgnoreNullability(rows.schema(), shape.schema())) {
      throw new Failure(
          place,
          "gives other columns for these rows than for none.\n"
              + "Make its columns follow from its settings alone.");
    }
    return rows;
  }

  @Override
  public Map<String, String> meaning() {
    Transformer plugin = requireNonNull(tried).plugin();
    Map<String, String> meaning = new HashMap<>(Meanings.of(plugin, table.transform().settings()));
    AnalysedPlans.functionsCalled(tried.plan())
        .forEach(
            name ->
                meaning.putAll(
                    new Meanings(context.constants().plugins()).ofCalculator(name, place)));
    meaning.put(Fingerprint.INPUT_COLUMNS, input.schema().catalogString());
    return meaning;
  }
}
