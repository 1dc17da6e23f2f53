package dev.weft.plan;

import dev.weft.pipeline.Check;
import dev.weft.pipeline.Layer;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Table;
import dev.weft.transform.RowRule;
import dev.weft.transform.Screen;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.types.DataType;

/** Binds a table's checks to its columns, and notes their mistakes. */
final class CheckResolver {
  private final Resolver.Context context;
  private final Table table;
  private final Shape shape;
  private final Map<String, Shape> shapes;
  private final Binder binder;

  CheckResolver(Resolver.Context context, Table table, Shape shape, Map<String, Shape> shapes) {
    this.context = context;
    this.table = table;
    this.shape = shape;
    this.shapes = shapes;
    binder = new Binder(context.sql(), context.constants());
  }

  /** {@code settings} are those of Spark's that can change a verdict. */
  Screen resolve(Map<String, String> settings) {
    List<Check> checks = table.header().checks();
    if (checks.isEmpty()) {
      return Screen.NONE;
    }
    List<Screen.Bound> bound =
        checks.stream()
            .flatMap(
                check ->
                    context.problems().attempt(() -> new Screen.Bound(check, rule(check))).stream())
            .toList();
    if (context.pipeline().quarantineOf(table).isPresent()
        && shape.columns().contains(Screen.REASON)) {
      context
          .problems()
          .add(
              table.place(),
              "has a quarantine, and the column %s of another.\nLeave it out, or rename it with AS."
                  .formatted(Screen.REASON));
    }
    List<Object> meaning =
        List.of(
            checks.stream().map(Check::meaning).toList(),
            binder.meaning(),
            new TreeMap<>(settings));
    return new Screen(bound, Fingerprint.hash(meaning.toString()));
  }

  private RowRule rule(Check check) {
    if (check.rule() instanceof Check.Require require) {
      return new RowConditions(context, binder, table.label(), table.name(), shape)
          .bind(require.condition());
    } else if (check.rule() instanceof Check.Unique unique) {
      return new RowRule.Unique(shape.comparable(unique.columns()));
    }
    Check.Reference reference = (Check.Reference) check.rule();
    // Bronze is read in one go, and under a scheduler before any other layer.
    if (table.layer() == Layer.BRONZE
        && context.pipeline().named(List.of(reference.table())).stream()
            .anyMatch(other -> other.layer() != Layer.BRONZE)) {
      throw new Mistake(
          reference.table().place(),
          "a bronze table can refer only to bronze.\nMove the check to a silver table.");
    }
    String name = context.nameOf(reference.table());
    Shape other = shapes.getOrDefault(name, Shape.UNKNOWN);
    List<String> columns = shape.comparable(reference.columns());
    List<String> to = other.comparable(reference.to());
    for (int index = 0; index < to.size(); index++) {
      DataType own = shape.typeOf(columns.get(index));
      DataType theirs = other.typeOf(to.get(index));
      if (!TypeFamily.same(own, theirs)) {
        throw new Mistake(
            check.place(),
            "compares %s (%s) with %s.%s (%s).\nGive both the same kind of type, with \"types\" or CAST."
                .formatted(
                    columns.get(index),
                    own.simpleString(),
                    name,
                    to.get(index),
                    theirs.simpleString()));
      }
    }
    return new RowRule.Reference(columns, name, to);
  }
}
