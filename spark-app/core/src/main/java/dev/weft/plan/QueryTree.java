package dev.weft.plan;

import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.QueryTable;
import dev.weft.pipeline.Table;
import dev.weft.pipeline.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.WindowSpecDefinition;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.CompoundPlanStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.plans.logical.WithWindowDefinition;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.Tuple3;
import scala.jdk.javaapi.CollectionConverters;

/** Walks a parsed query, its subqueries and its WITH clauses. */
public final class QueryTree {
  private final Function<UnresolvedRelation, LogicalPlan> tables;
  private final UnaryOperator<Expression> values;

  /**
   * Takes what is to be put in the place of each node.
   *
   * @param tables is not asked for the names that WITH defines
   */
  public QueryTree(
      Function<UnresolvedRelation, LogicalPlan> tables, UnaryOperator<Expression> values) {
    this.tables = tables;
    this.values = values;
  }

  /** Gives each {@code sql} table its inputs. Its mistakes are left for the planner to tell. */
  public static Pipeline withInputsOfQueries(Pipeline pipeline) {
    return pipeline.withTables(
        table ->
            table instanceof QueryTable query ? query.reading(inputs(query, pipeline)) : table);
  }

  private static List<Text> inputs(QueryTable query, Pipeline pipeline) {
    List<Text> found = new ArrayList<>();
    try {
      new QueryTree(
              relation -> {
                found.add(new Text(nameOf(relation, pipeline), query.sql().place()));
                return relation;
              },
              UnaryOperator.identity())
          .rewrite(CatalystSqlParser$.MODULE$.parsePlan(query.sql().value()));
    } catch (Exception | StackOverflowError e) {
      LoggerFactory.getLogger(QueryTree.class).debug("{} cannot be parsed", query.label(), e);
    }
    return found;
  }

  /** The defined name of a table that is written as {@code name} or {@code layer.name}. */
  static String nameOf(UnresolvedRelation relation, Pipeline pipeline) {
    String written = relation.multipartIdentifier().mkString(".");
    return pipeline
        .table(relation.multipartIdentifier().last())
        .filter(
            table ->
                written.equalsIgnoreCase(table.name()) || written.equalsIgnoreCase(table.label()))
        .map(Table::name)
        .orElse(written);
  }

  /** Whether a statement does more than read. */
  public static boolean isCommand(LogicalPlan plan) {
    return plan.exists(
        node ->
            node instanceof Command
                || node instanceof ParsedStatement
                || node instanceof CompoundPlanStatement);
  }

  public LogicalPlan rewrite(LogicalPlan plan) {
    return rewrite(plan, Set.of());
  }

  private LogicalPlan rewrite(LogicalPlan plan, Set<String> own) {
    if (plan instanceof UnresolvedRelation relation) {
      return own.contains(Names.fold(relation.name())) ? plan : tables.apply(relation);
    } else if (plan instanceof UnresolvedWith with) {
      Set<String> names = new HashSet<>(own);
      List<Tuple3<String, SubqueryAlias, Option<Object>>> parts = new ArrayList<>();
      for (Tuple3<String, SubqueryAlias, Option<Object>> part :
          CollectionConverters.asJava(with.cteRelations())) {
        if (with.allowRecursion()) {
          names.add(Names.fold(part._1()));
        }
        parts.add(new Tuple3<>(part._1(), (SubqueryAlias) rewrite(part._2(), names), part._3()));
        names.add(Names.fold(part._1()));
      }
      return new UnresolvedWith(
          rewrite(with.child(), names),
          CollectionConverters.asScala(parts).toSeq(),
          with.allowRecursion());
    }
    if (plan instanceof WithWindowDefinition named) {
      Map<String, WindowSpecDefinition> windows =
          new HashMap<>(CollectionConverters.asJava(named.windowDefinitions()));
      windows.replaceAll((name, window) -> (WindowSpecDefinition) rewrite(window, own));
      return new WithWindowDefinition(
          scala.collection.immutable.Map$.MODULE$.from(CollectionConverters.asScala(windows)),
          rewrite(named.child(), own),
          named.forPipeSQL());
    }
    // A select item must keep its name.
    return plan.mapChildren(child -> rewrite(child, own))
        .mapExpressions(item -> item instanceof UnresolvedAttribute ? item : rewrite(item, own));
  }

  private Expression rewrite(Expression expression, Set<String> own) {
    return expression instanceof SubqueryExpression subquery
        ? subquery.withNewPlan(rewrite(subquery.plan(), own))
        : values.apply(expression.mapChildren(child -> rewrite(child, own)));
  }
}
