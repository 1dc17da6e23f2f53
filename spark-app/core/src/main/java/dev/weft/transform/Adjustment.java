package dev.weft.transform;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.lit;

import dev.weft.spark.Staging;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.LongType;
import scala.collection.immutable.Seq;

/**
 * Brings exact sums and counts up to date by their difference: the stored value, plus that of the
 * rows which came, minus that of the rows which went. A group of which these do not show whether it
 * still has rows, or whether a sum is zero or NULL, is computed from its rows.
 */
public final class Adjustment {
  private static final String SIDE = "_weft_side";
  private static final String IS_SURE = "_weft_sure";
  private static final int STORED = 0;
  private static final int CAME = 1;
  private static final int WENT = -1;
  // Spark's unary minus rounds a longer decimal.
  private static final int MOST_DIGITS_TO_NEGATE = 34;

  private final AggregateDerivation table;
  private final Map<String, Input> inputs;
  private final Relation from;
  private final List<Total> totals;
  private final Optional<String> distinct;

  private record Total(String name, AggregateExpression call) {
    int scale() {
      return call.dataType() instanceof DecimalType decimal ? decimal.scale() : 0;
    }

    boolean isSum() {
      return call.aggregateFunction() instanceof Sum;
    }

    boolean countsValuesOf(Total other) {
      return other.call.aggregateFunction() instanceof Sum sum
          && call.aggregateFunction().semanticEquals(Count$.MODULE$.apply(sum.child()))
          && call.isDistinct() == other.call.isDistinct()
          && call.filter()
              .map(Expression::canonicalized)
              .equals(other.call.filter().map(Expression::canonicalized));
    }
  }

  private Adjustment(
      AggregateDerivation table,
      Map<String, Input> inputs,
      List<Total> totals,
      Optional<String> distinct) {
    this.table = table;
    this.inputs = inputs;
    this.totals = totals;
    this.distinct = distinct;
    from = table.detail().from();
  }

  /**
   * Only for groups of one table whose KPIs are each a bare sum or count, with DISTINCT on one
   * column at most.
   */
  public static Optional<Adjustment> of(Derivation derivation, Map<String, Input> inputs) {
    if (!(derivation instanceof AggregateDerivation table)
        || !table.detail().joins().isEmpty()
        || table.kpis().isEmpty()) {
      return Optional.empty();
    }
    Dataset<Row> rebuilt = table.rows(inputs, note -> {});
    // Without ANSI a sum may wrap around.
    if (!(rebuilt.queryExecution().analyzed() instanceof Aggregate plan)
        || !rebuilt.sparkSession().sessionState().conf().ansiEnabled()) {
      return Optional.empty();
    }
    List<Total> totals = new ArrayList<>();
    Set<String> distinct = new HashSet<>();
    for (int index = table.groups().size(); index < plan.aggregateExpressions().size(); index++) {
      if (!(plan.aggregateExpressions().apply(index) instanceof Alias kpi
          && kpi.child() instanceof AggregateExpression call
          && addsUp(call))) {
        return Optional.empty();
      } else if (call.isDistinct()) {
        Seq<Expression> arguments = call.aggregateFunction().children();
        if (!(arguments.size() == 1
            && arguments.head() instanceof AttributeReference column
            && Columns.comparesExactly(column.dataType()))) {
          return Optional.empty();
        }
        distinct.add(column.name());
      }
      totals.add(new Total(kpi.name(), call));
    }
    return distinct.size() > 1
        ? Optional.empty()
        : Optional.of(new Adjustment(table, inputs, totals, distinct.stream().findFirst()));
  }

  static boolean countsRows(AggregateExpression call) {
    return call.aggregateFunction() instanceof Count count
        && !call.isDistinct()
        && call.filter().isEmpty()
        && count.children().forall(value -> value instanceof Literal && !value.nullable());
  }

  private static boolean addsUp(AggregateExpression call) {
    return Set.of("sum", "count", "count_if").contains(call.aggregateFunction().prettyName())
        && (call.dataType() instanceof LongType
            || (call.dataType() instanceof DecimalType decimal
                && decimal.scale() <= MOST_DIGITS_TO_NEGATE));
  }

  /**
   * Brings stored groups up to date, among which must be all that the changes affect. The result is
   * staged.
   */
  public Dataset<Row> rows(
      Dataset<Row> stored, Map<String, Change> changes, Staging staging, Consumer<String> notes) {
    Change own = requireNonNull(changes.get(from.table()));
    Change.Net change =
        Change.Net.of(from.flatten(own.removed()), from.flatten(own.added()), staging);
    Change.Net effect =
        distinct.map(column -> withRowsOfSameValues(change, column, staging)).orElse(change);
    Dataset<Row> sides =
        stored
            .withColumn(SIDE, lit(STORED))
            .unionByName(kpisOf(effect.added()).withColumn(SIDE, lit(CAME)))
            .unionByName(kpisOf(effect.removed()).withColumn(SIDE, lit(WENT)));
    Column[] groups = Columns.named(table.scopeColumns());
    Doubts doubts = new Doubts(groups.length);
    Dataset<Row> adjusted =
        staging
            .keep(
                sides
                    .groupBy(groups)
                    .agg(
                        isSure().as(IS_SURE),
                        totals.stream()
                            .map(total -> resultOf(total).as(total.name()))
                            .toArray(Column[]::new)),
                doubts)
            .rows();
    Dataset<Row> sure = adjusted.where(Columns.named(IS_SURE)).drop(IS_SURE);
    if (countOfRows().isPresent()) {
      sure = sure.where(Columns.named(countOfRows().get().name()).gt(0));
    }
    if (!doubts.exist) {
      return sure;
    }
    KeySet doubtful =
        KeySet.of(adjusted.where(functions.not(Columns.named(IS_SURE))).select(groups), staging);
    return staging.keep(sure.union(table.rows(inputs, doubtful, staging, notes))).rows();
  }

  /** Whether any group is not sure. */
  private static final class Doubts implements Staging.Gauge<Doubts> {
    private static final long serialVersionUID = 1L;
    private final int isSureOrdinal;
    private boolean exist;

    Doubts(int isSureOrdinal) {
      this.isSureOrdinal = isSureOrdinal;
    }

    @Override
    public void add(InternalRow group) {
      exist |= !group.getBoolean(isSureOrdinal);
    }

    @Override
    public void addAll(Doubts other) {
      exist |= other.exist;
    }
  }

  /**
   * Whether a value is new to its group, or gone from it, depends on all of the group's rows that
   * have it.
   */
  private Change.Net withRowsOfSameValues(Change.Net change, String column, Staging staging) {
    Column[] pair = ArrayUtils.add(Columns.array(table.groups()), Columns.named(column));
    Dataset<Row> added = kept(change.added());
    Dataset<Row> removed = kept(change.removed());
    KeySet touched =
        KeySet.of(table.detail().afterJoins(added.union(removed)).select(pair), staging);
    Dataset<Row> now =
        staging
            .keep(
                touched
                    .restrictByLastFirst(table.detail().values(inputs, note -> {}), pair)
                    .select(inputColumns()))
            .rows();
    return new Change.Net(Change.Net.of(added, now.union(removed), staging).added(), now);
  }

  private Dataset<Row> kept(Dataset<Row> rows) {
    return table.detail().afterJoins(rows).select(inputColumns());
  }

  private Column[] inputColumns() {
    return Columns.named(
        from.columns().stream().map(name -> Relation.flatName(from.alias(), name)).toList());
  }

  private Dataset<Row> kpisOf(Dataset<Row> rows) {
    return table.aggregate(table.detail().afterJoins(rows));
  }

  /** A table without groups keeps its row when the input has none. */
  private Optional<Total> countOfRows() {
    return totals.stream()
        .filter(total -> !table.groups().isEmpty() && countsRows(total.call()))
        .findFirst();
  }

  private Optional<Total> countOfValues(Total sum) {
    return totals.stream().filter(total -> total.countsValuesOf(sum)).findFirst();
  }

  private Column resultOf(Total total) {
    return countOfValues(total)
        .map(count -> functions.when(valueOf(count).notEqual(0), valueOf(total)))
        .orElseGet(() -> valueOf(total));
  }

  // Unlike plus, sum never gives up digits after the point.
  private static Column valueOf(Total total) {
    Column value =
        Columns.named(total.name())
            .cast(DataTypes.createDecimalType(DecimalType.MAX_PRECISION(), total.scale()));
    return functions
        .sum(
            functions
                .when(Columns.named(SIDE).equalTo(WENT), functions.negate(value))
                .otherwise(value))
        .cast(total.call().dataType());
  }

  private Column isSure() {
    Column came = Columns.named(SIDE).equalTo(CAME);
    Column isKnownToHaveRowsOrNot =
        countOfRows()
            .map(count -> valueOf(count).geq(0))
            .orElseGet(
                () ->
                    totals.stream()
                        .map(total -> valueOf(total).notEqual(0))
                        .reduce(functions.bool_or(came), Column::or));
    Stream<Column> knownSums =
        totals.stream()
            .filter(total -> total.isSum() && countOfValues(total).isEmpty())
            .map(
                total ->
                    valueOf(total)
                        .isNull()
                        .or(valueOf(total).notEqual(0))
                        .or(functions.bool_or(came.and(Columns.named(total.name()).isNotNull()))));
    Stream<Column> shortSums =
        totals.stream().filter(Total::isSum).map(total -> functions.bool_and(canBeNegated(total)));
    Column isUntouched = functions.bool_and(Columns.named(SIDE).equalTo(STORED));
    return functions.coalesce(
        isUntouched.or(
            isKnownToHaveRowsOrNot.and(Columns.allOf(Stream.concat(knownSums, shortSums)))),
        lit(false));
  }

  private static Column canBeNegated(Total total) {
    Column value = Columns.named(total.name());
    return value
        .isNull()
        .or(
            value
                .try_cast(DataTypes.createDecimalType(MOST_DIGITS_TO_NEGATE, total.scale()))
                .isNotNull());
  }
}
