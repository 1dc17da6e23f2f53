package dev.weft.plan;

import dev.weft.pipeline.Branch;
import dev.weft.pipeline.Origin;
import dev.weft.transform.Columns;
import dev.weft.transform.RowRule;
import dev.weft.transform.StackedDerivation;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;

/** The rows of a table whose first matching case is one of some. */
final class BranchStack implements Stack {
  private final Origin.Cases origin;
  private final String table;
  private final Shape shape;
  private final RowConditions binding;
  private final List<RowRule.Condition> conditions;

  BranchStack(
      Resolver.Context context, Binder binder, Origin.Cases origin, Map<String, Shape> shapes) {
    this.origin = origin;
    table = context.nameOf(origin.branch().from());
    shape = shapes.getOrDefault(table, Shape.UNKNOWN);
    binding = new RowConditions(context, binder, origin.branch().place().subject(), table, shape);
    conditions =
        origin.branch().conditions().stream()
            .flatMap(text -> context.problems().attempt(() -> binding.bind(text)).stream())
            .toList();
  }

  @Override
  public String alias() {
    return origin.branch().from().value();
  }

  @Override
  public Shape shape() {
    return shape;
  }

  @Override
  public List<StackedDerivation.Part> parts(List<String> columns) {
    return List.of(
        new StackedDerivation.Part(
            table, firstMatch().isInCollection(origin.cases()), List.of(Columns.named(columns))));
  }

  @Override
  public String meaning(List<String> columns) {
    return binding.meaning();
  }

  @Override
  public List<Lineage.Node> sourcesOf(String column) {
    return List.of(new Lineage.Node(table, column));
  }

  @Override
  public List<Lineage.Node> deciders() {
    return conditions.stream()
        .limit(Collections.max(origin.cases()) + 1L)
        .flatMap(condition -> condition.columns().stream())
        .map(column -> new Lineage.Node(table, column))
        .toList();
  }

  /** Every table of a branch must fail on such rows, and one is enough to count them. */
  @Override
  public Optional<ResolvedTable.Unmatched> unmatched() {
    List<String> shown =
        Stream.concat(
                shape.key().orElse(List.of()).stream(),
                conditions.stream().flatMap(condition -> condition.columns().stream()))
            .distinct()
            .toList();
    return origin
        .branch()
        .unmatched()
        .filter(choice -> choice == Branch.Unmatched.FAIL || origin.cases().contains(0))
        .map(
            choice ->
                new ResolvedTable.Unmatched(
                    origin.branch(),
                    table,
                    new RowRule.Condition(firstMatch().equalTo(conditions.size()), shown)));
  }

  /** As CASE does, it spares a row the conditions after its own, which may fail on it. */
  private Column firstMatch() {
    Column number = functions.when(functions.lit(false), 0);
    for (int index = 0; index < conditions.size(); index++) {
      number = number.when(conditions.get(index).condition(), index);
    }
    return number.otherwise(conditions.size());
  }
}
