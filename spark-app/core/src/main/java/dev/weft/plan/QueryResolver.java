package dev.weft.plan;

import static java.util.Objects.requireNonNull;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.QueryTable;
import dev.weft.transform.QueryDerivation;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.AliasIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Resolves a table that is one query. */
final class QueryResolver implements Resolver {
  private static final Seq<String> INPUT =
      CollectionConverters.asScala(List.of(Names.RESERVED_PREFIX + "lake")).toSeq();

  private final Context context;
  private final QueryTable table;
  private final Place place;
  private final Binder binder;
  private final Map<String, Shape> inputs = new LinkedHashMap<>();
  private @Nullable LogicalPlan bound;
  private boolean deterministic;
  private List<String> groups = List.of();
  private Map<String, List<String>> divided = Map.of();

  QueryResolver(Context context, QueryTable table) {
    this.context = context;
    this.table = table;
    place = table.sql().place();
    binder = new Binder(context.sql(), context.constants());
  }

  /** The input that a node of an analysed query stands for, if it does. */
  static Optional<String> inputOf(LogicalPlan node) {
    return node instanceof SubqueryAlias alias && alias.identifier().qualifier().equals(INPUT)
        ? Optional.of(alias.alias())
        : Optional.empty();
  }

  /** Every node, those of subqueries too. */
  static Stream<LogicalPlan> nodesOf(LogicalPlan plan) {
    return Stream.concat(
        Stream.of(plan),
        Stream.of(plan.children(), plan.subqueries())
            .flatMap(below -> CollectionConverters.asJava(below).stream())
            .flatMap(QueryResolver::nodesOf));
  }

  @Override
  public Shape resolve(Map<String, Shape> shapes) {
    table
        .madeOf()
        .forEach(
            name -> inputs.put(name.value(), shapes.getOrDefault(name.value(), Shape.UNKNOWN)));
    return context.problems().attempt(this::analyse).map(this::shapeOf).orElse(Shape.UNKNOWN);
  }

  private LogicalPlan analyse() {
    LogicalPlan parsed = context.sql().query(table.sql());
    if (QueryTree.isCommand(parsed)) {
      throw new Mistake(place, "is not a query.\nWrite one SELECT.");
    }
    bound =
        new QueryTree(relation -> relation, value -> binder.bindConstant(value, place))
            .rewrite(parsed);
    if (!inputs.values().stream().allMatch(Shape::isWhole)) {
      throw Mistake.alreadyReported();
    }
    LogicalPlan analysed =
        context
            .sql()
            .analyse(
                place,
                () -> rows(name -> context.sql().empty(requireNonNull(inputs.get(name)).schema())))
            .queryExecution()
            .analyzed();
    if (nodesOf(analysed)
        .anyMatch(
            node -> node instanceof LogicalRelation || node instanceof DataSourceV2Relation)) {
      throw outside();
    }
    deterministic =
        nodesOf(analysed)
            .allMatch(
                node -> node.deterministic() && !node.containsPattern(TreePattern.CURRENT_LIKE()));
    noteUses(analysed);
    return analysed;
  }

  private Mistake outside() {
    return new Mistake(
        place,
        "reads a table in a way that Weft cannot follow.\nName tables of this pipeline plainly.");
  }

  private Dataset<Row> rows(Function<String, Dataset<Row>> tables) {
    QueryTree tree =
        new QueryTree(
            relation -> {
              String name = QueryTree.nameOf(relation, context.pipeline());
              if (!inputs.containsKey(name)) {
                throw outside();
              }
              return new SubqueryAlias(
                  new AliasIdentifier(name, INPUT), tables.apply(name).queryExecution().analyzed());
            },
            UnaryOperator.identity());
    return context.sql().rowsOf(tree.rewrite(requireNonNull(bound)));
  }

  private void noteUses(LogicalPlan analysed) {
    Set<ExprId> named =
        nodesOf(analysed)
            .flatMap(node -> CollectionConverters.asJava(node.references().toSeq()).stream())
            .map(Attribute::exprId)
            .collect(Collectors.toSet());
    for (LogicalPlan node : nodesOf(analysed).toList()) {
      for (Shape input : inputOf(node).map(inputs::get).stream().toList()) {
        CollectionConverters.asJava(node.output()).stream()
            .filter(column -> named.contains(column.exprId()))
            .flatMap(column -> input.originsOf(column.name()).stream())
            .forEach(origin -> context.uses().accept(origin, place));
      }
    }
  }

  private Shape shapeOf(LogicalPlan analysed) {
    Outputs outputs = new Outputs(context.problems());
    for (StructField field : analysed.schema().fields()) {
      String name = field.name();
      Outputs.Output output =
          new Outputs.Output(
              name, UnresolvedAttribute.quoted(name), field.dataType(), Optional.empty());
      if (inputs.values().stream().anyMatch(input -> input.columns().contains(name))
          && Names.isReserved(name)) {
        outputs.add(output, place);
      } else {
        outputs.add(name, place, () -> output);
      }
    }
    Shape keyless = outputs.shape(Optional.empty(), false);
    if (!table.refreshBy().isEmpty()) {
      context.problems().passes(() -> divide(analysed, keyless));
    }
    return outputs.shape(
        context
            .problems()
            .attempt(() -> keyless.comparable(table.key()))
            .filter(key -> !key.isEmpty()),
        false);
  }

  private void divide(LogicalPlan analysed, Shape shape) {
    groups = shape.comparable(table.refreshBy());
    divided = GroupTrace.dividedInputs(analysed, groups);
    if (divided.isEmpty()) {
      throw new Mistake(
          table.refreshBy().get(0).place(),
          "the query does not keep these groups apart.\nSelect the columns unchanged from an input,"
              + " and name them in each PARTITION BY and GROUP BY; or remove \"refresh-by\".");
    }
  }

  @Override
  public ResolvedTable.Derive recipe(Shape shape) {
    return new ResolvedTable.Derive(
        new QueryDerivation(this::rows, groups, divided),
        deterministic,
        Optional.of("a query without \"refresh-by\"").filter(obstacle -> groups.isEmpty()),
        Optional.empty(),
        Optional.empty());
  }

  @Override
  public Map<String, String> meaning() {
    Map<String, String> meaning = new HashMap<>(binder.meaning());
    meaning.put(
        "its inputs' columns",
        inputs.values().stream().map(input -> input.schema().catalogString()).toList().toString());
    return meaning;
  }
}
