package dev.weft.transform;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CommonExpressionDef;
import org.apache.spark.sql.catalyst.expressions.CommonExpressionRef;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.With;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.optimizer.DecimalAggregates;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StructType;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The sums and counts behind a table's KPIs. A ratio or an average cannot be brought up to date by
 * its difference, but its totals can, and it follows from them without a look at any row.
 */
public final class Totals {
  private static final String PREFIX = "_weft_total_";
  private static final DataType ANY_LONG = DataTypes.createDecimalType(20, 0);

  private final AggregateDerivation derivation;
  private final List<Column> formulas;
  private final Dataset<Row> computed;
  private final String meaning;

  private Totals(AggregateDerivation table, Aggregate plan, Map<String, Input> inputs) {
    Calls calls = new Calls();
    formulas =
        CollectionConverters.asJava(plan.aggregateExpressions()).stream()
            .skip(table.groups().size())
            .map(
                kpi -> Columns.of(calls.takeFrom(spelledOut(((Alias) kpi).child()))).as(kpi.name()))
            .toList();
    derivation =
        new AggregateDerivation(
            table.detail(), table.scopeColumns(), table.groups(), calls.columns());
    computed = derivation.rows(inputs, note -> {});
    meaning = calls.found.stream().map(Expression::sql).toList() + schema().catalogString();
  }

  /** Only for groups of one table whose KPIs rest on nothing but what an adjustment takes. */
  public static Optional<Totals> of(Derivation derivation, Map<String, Input> inputs) {
    if (!(derivation instanceof AggregateDerivation table) || !table.detail().joins().isEmpty()) {
      return Optional.empty();
    }
    Dataset<Row> whole = table.rows(inputs, note -> {});
    // By this rule Spark averages short decimals as doubles, which may round another way.
    if (table.kpis().isEmpty()
        || !(DecimalAggregates.apply(whole.queryExecution().analyzed())
            instanceof Aggregate plan)) {
      return Optional.empty();
    }
    try {
      return Optional.of(new Totals(table, plan, inputs))
          .filter(totals -> Adjustment.of(totals.derivation, inputs).isPresent())
          .filter(
              totals ->
                  DataType.equalsIgnoreNullability(
                      totals.kpisOf(totals.computed).schema(), whole.schema()));
    } catch (Exception e) {
      // Such as a formula that names a group's column outside its sums.
      LoggerFactory.getLogger(Totals.class).debug("The KPIs do not follow from totals", e);
      return Optional.empty();
    }
  }

  /** The table with its totals in place of its KPIs. */
  public AggregateDerivation derivation() {
    return derivation;
  }

  public StructType schema() {
    return computed.schema();
  }

  /** Says what each total is of, so that stored ones are not taken for others. */
  public String meaning() {
    return meaning;
  }

  /** The table's rows, from those of {@link #derivation}. */
  public Dataset<Row> kpisOf(Dataset<Row> totals) {
    return totals.select(
        Stream.concat(derivation.scopeColumns().stream().map(Columns::named), formulas.stream())
            .toArray(Column[]::new));
  }

  /** Collects the aggregates of formulas, each once. */
  private static final class Calls {
    private final List<AggregateExpression> found = new ArrayList<>();

    /** The formula with the name of a total in place of each aggregate. */
    Expression takeFrom(Expression formula) {
      return replace(
          formula,
          node ->
              node instanceof AggregateExpression call
                  ? Optional.of(take(call))
                  : Optional.empty());
    }

    private Expression take(AggregateExpression call) {
      if (call.aggregateFunction() instanceof Average average
          && average.evalMode().equals(EvalMode.ANSI())) {
        return takeAverage(call, average);
      }
      if (call.aggregateFunction() instanceof Sum sum) {
        // It tells a sum of zero from one of no values.
        nameOf(countOf(call, sum.child()));
      }
      return nameOf(call);
    }

    /** Ends in Spark's own division, so it rounds alike until Spark's sum of doubles is inexact. */
    private Expression takeAverage(AggregateExpression call, Average average) {
      // An average of longs does not overflow where their sum would.
      Expression value =
          average.child().dataType() instanceof LongType
              ? cast(average.child(), ANY_LONG)
              : average.child();
      Map<Expression, Expression> buffer =
          Map.of(
              average.sum(),
              cast(nameOf(like(call, new Sum(value))), average.sumDataType()),
              average.count(),
              nameOf(countOf(call, value)));
      return replace(average.evaluateExpression(), node -> Optional.ofNullable(buffer.get(node)));
    }

    private Expression nameOf(AggregateExpression call) {
      int index =
          IntStream.range(0, found.size())
              .filter(known -> found.get(known).semanticEquals(call))
              .findFirst()
              .orElse(found.size());
      if (index == found.size()) {
        found.add(call);
      }
      return UnresolvedAttribute.quoted(PREFIX + index);
    }

    /** With the count of rows, by which a group is known to be gone. */
    List<Column> columns() {
      List<Column> columns = new ArrayList<>();
      for (AggregateExpression call : found) {
        columns.add(Columns.of(byNames(call)).as(PREFIX + columns.size()));
      }
      if (found.stream().noneMatch(Adjustment::countsRows)) {
        columns.add(functions.count(functions.lit(1)).as(PREFIX + columns.size()));
      }
      return columns;
    }
  }

  private static AggregateExpression countOf(AggregateExpression call, Expression value) {
    return like(call, Count$.MODULE$.apply(value));
  }

  private static AggregateExpression like(AggregateExpression call, AggregateFunction function) {
    return new AggregateExpression(
        function, call.mode(), call.isDistinct(), call.filter(), NamedExpression.newExprId());
  }

  private static Expression cast(Expression value, DataType type) {
    return new Cast(value, type, Option.apply("UTC"), EvalMode.ANSI());
  }

  /** So that it applies to changed rows as well as to the input's. */
  private static Expression byNames(Expression call) {
    return replace(
        call,
        node ->
            node instanceof AttributeReference column
                ? Optional.of(UnresolvedAttribute.quoted(column.name()))
                : Optional.empty());
  }

  /**
   * Spark shares the argument of {@code nullif} or {@code BETWEEN} in a way that needs its type.
   */
  private static Expression spelledOut(Expression formula) {
    Expression spelled = formula.mapChildren(Totals::spelledOut);
    if (!(spelled instanceof With sharing)) {
      return spelled;
    }
    return replace(
        sharing.child(),
        node ->
            CollectionConverters.asJava(sharing.defs()).stream()
                .filter(
                    shared ->
                        node instanceof CommonExpressionRef use && use.id().equals(shared.id()))
                .findFirst()
                .map(CommonExpressionDef::child));
  }

  private static Expression replace(
      Expression node, Function<Expression, Optional<Expression>> replacement) {
    return replacement
        .apply(node)
        .orElseGet(() -> node.mapChildren(child -> replace(child, replacement)));
  }
}
