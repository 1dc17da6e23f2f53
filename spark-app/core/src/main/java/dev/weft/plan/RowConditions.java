package dev.weft.plan;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Text;
import dev.weft.transform.Columns;
import dev.weft.transform.RowRule;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** Binds conditions on one row of one table, under the names that its columns are stored by. */
final class RowConditions {
  private final Sql sql;
  private final Inputs inputs;
  private final Scope scope;

  /** {@code owner} is the path of keys under which the conditions are written. */
  RowConditions(Resolver.Context context, Binder binder, String owner, String table, Shape shape) {
    sql = context.sql();
    inputs = new Inputs(owner);
    inputs.add(table, table, shape);
    scope = new Scope(sql, binder, inputs, context.problems(), context.uses());
  }

  RowRule.Condition bind(Text text) {
    Expression bound = scope.bind(sql.expression(text), text.place());
    Dataset<Row> probed =
        scope.probe(List.of(bound), text.place(), rows -> rows.where(Columns.of(bound)));
    if (!probed.queryExecution().analyzed().deterministic()) {
      throw new Mistake(
          text.place(),
          "is not deterministic, so a row could both meet it and not.\n"
              + "Compute the value in an earlier table, or use a hash of the key.");
    }
    return new RowRule.Condition(
        Columns.of(unflattened(bound)),
        scope.inputColumns(bound).stream().map(Inputs.InputColumn::name).toList());
  }

  /** The columns in use, with their types. */
  String meaning() {
    return inputs.meaning();
  }

  private Expression unflattened(Expression bound) {
    return scope
        .asInputColumn(bound)
        .<Expression>map(column -> UnresolvedAttribute.quoted(column.name()))
        .orElseGet(() -> bound.mapChildren(this::unflattened));
  }
}
