package dev.weft.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problems;
import dev.weft.plan.Inputs.InputColumn;
import dev.weft.transform.Columns;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedExtractValue;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NullType;
import scala.jdk.javaapi.CollectionConverters;

/**
 * What the names in one derived table mean: a calculator, else an item of {@code columns}, else an
 * input's column. Each named value is computed once, as a column that later ones refer to.
 */
final class Scope {
  private final Sql sql;
  private final Binder binder;
  private final Inputs inputs;
  private final Problems problems;
  private final BiConsumer<Shape.BronzeColumn, Place> uses;
  private final Map<String, Value> items = new LinkedHashMap<>();
  private final Map<String, Value> calculators = new LinkedHashMap<>();
  private final Map<String, Computed> computed = new LinkedHashMap<>();
  private final Map<Value, Optional<Expression>> references = new HashMap<>();
  private final List<Value> beingBound = new ArrayList<>();
  private boolean deterministic = true;

  /** {@code uses} hears of each bronze column that an expression names. */
  Scope(
      Sql sql,
      Binder binder,
      Inputs inputs,
      Problems problems,
      BiConsumer<Shape.BronzeColumn, Place> uses) {
    this.sql = sql;
    this.binder = binder;
    this.inputs = inputs;
    this.problems = problems;
    this.uses = uses;
  }

  /** An item or a calculator. It has an expression, or is a column that a star brought. */
  record Value(
      String name,
      Place place,
      boolean isCalculator,
      Supplier<Expression> parsed,
      Optional<InputColumn> starred) {}

  private record Computed(Expression expression, DataType type, int depth, long size) {}

  /** Gives the value that already had the name, if one had. */
  Optional<Value> define(Value value) {
    return Optional.ofNullable(
        (value.isCalculator() ? calculators : items).putIfAbsent(Names.fold(value.name()), value));
  }

  /**
   * The items in order, each replaced by the calculator of its name; then the other calculators.
   */
  Collection<Value> outputs() {
    Map<String, Value> all = new LinkedHashMap<>(items);
    all.putAll(calculators);
    return all.values();
  }

  /**
   * Notes the mistakes of every value, used or not. A star's columns can have none, and binding
   * them would count them as used.
   */
  void bindAll() {
    Stream.concat(items.values().stream(), calculators.values().stream())
        .filter(value -> value.starred().isEmpty())
        .forEach(this::reference);
  }

  Expression bind(Expression parsed, Place place) {
    return binder.bind(parsed, place, this::find);
  }

  /** Binds for a join, which comes before any value is computed, and so spells the values out. */
  Expression bindForJoin(Expression parsed, Place place, int position) {
    Expression bound =
        spellOut(binder.bind(parsed, place, (name, usedAt) -> find(name, usedAt, position)));
    for (InputColumn column : inputColumns(bound)) {
      if (column.member().position() > position) {
        throw new Mistake(
            place,
            "uses %s, which is joined later.\nMove this join after that of \"%s\"."
                .formatted(column.flatName(), column.member().alias()));
      }
    }
    return bound;
  }

  Expression find(List<String> name, Place usedAt) {
    return find(name, usedAt, inputs.members().size() - 1);
  }

  /** Nothing if the value has a mistake, which is then noted. */
  Optional<Expression> reference(Value value) {
    if (beingBound.contains(value)) {
      List<String> path =
          beingBound.subList(beingBound.indexOf(value), beingBound.size()).stream()
              .map(Value::name)
              .toList();
      throw new Mistake(
          value.place(),
          "the values form a cycle: %s.\nWhere an input's column is meant, write it as alias.column."
              .formatted(Names.cycle(path, value.name())));
    }
    if (!references.containsKey(value)) {
      Nesting.require(beingBound.size() + 1, 0, value.place());
      beingBound.add(value);
      references.put(
          value,
          problems.attempt(() -> value.starred().map(inputs::use).orElseGet(() -> compute(value))));
      beingBound.remove(value);
    }
    return requireNonNull(references.get(value));
  }

  DataType typeOf(Expression bound, Place place) {
    return bound instanceof UnresolvedAttribute column
        ? typeOf(column.nameParts().head())
        : probe(List.of(bound), place, rows -> rows.select(Columns.of(bound)))
            .schema()
            .fields()[0]
            .dataType();
  }

  Dataset<Row> probe(List<Expression> bound, Place place, UnaryOperator<Dataset<Row>> query) {
    Map<String, DataType> columns = new LinkedHashMap<>();
    bound.stream().flatMap(Scope::namesIn).forEach(name -> columns.put(name, typeOf(name)));
    Dataset<Row> probed = sql.probe(columns, place, query);
    deterministic &= probed.queryExecution().analyzed().deterministic();
    return probed;
  }

  /** Whether all that was probed so far gives the same result each time. */
  boolean isDeterministic() {
    return deterministic;
  }

  /** The input's column, if the bound expression is nothing more than one. */
  Optional<InputColumn> asInputColumn(Expression bound) {
    return bound instanceof UnresolvedAttribute column
        ? inputs.used(column.nameParts().head())
        : Optional.empty();
  }

  List<InputColumn> inputColumns(Expression bound) {
    return namesIn(bound).distinct().flatMap(name -> inputs.used(name).stream()).toList();
  }

  /** The input columns that an expression uses, directly or through computed values. */
  List<InputColumn> inputColumnsUnder(Expression bound) {
    return Stream.concat(
            Stream.of(bound),
            valuesNeededBy(List.of(bound)).stream().map(name -> computed(name).expression()))
        .flatMap(part -> inputColumns(part).stream())
        .distinct()
        .toList();
  }

  /** The names of the computed values that the expressions need, directly or through others. */
  Set<String> valuesNeededBy(List<Expression> bound) {
    Set<String> needed = new LinkedHashSet<>();
    Deque<Expression> left = new ArrayDeque<>(bound);
    while (!left.isEmpty()) {
      namesIn(left.pop())
          .filter(name -> computed.containsKey(name) && needed.add(name))
          .forEach(name -> left.add(computed(name).expression()));
    }
    return needed;
  }

  /** The values as columns, in layers that each need only the layers before. */
  List<List<Column>> layers(Set<String> values) {
    Map<Integer, List<Column>> layers = new TreeMap<>();
    for (String name : values) {
      layers
          .computeIfAbsent(computed(name).depth(), depth -> new ArrayList<>())
          .add(Columns.of(computed(name).expression()).as(name));
    }
    return List.copyOf(layers.values());
  }

  private Expression compute(Value value) {
    Expression bound = bind(value.parsed().get(), value.place());
    if (bound instanceof UnresolvedAttribute) {
      return bound;
    }
    // The plain name reads best in Spark's messages, but must not be taken for another column.
    boolean plainIsFree =
        Names.isPlain(value.name())
            && (value.isCalculator() || !calculators.containsKey(Names.fold(value.name())));
    DataType type = typeOf(bound, value.place());
    String name = plainIsFree ? value.name() : Names.RESERVED_PREFIX + "value_" + computed.size();
    int depth =
        1
            + namesIn(bound)
                .filter(computed::containsKey)
                .mapToInt(needed -> computed(needed).depth())
                .max()
                .orElse(0);
    long size =
        1
            + namesIn(bound)
                .filter(computed::containsKey)
                .mapToLong(needed -> computed(needed).size())
                .sum();
    Nesting.require(depth, size, value.place());
    computed.put(name, new Computed(bound, type, depth, size));
    return UnresolvedAttribute.quoted(name);
  }

  private Expression find(List<String> name, Place usedAt, int lastPosition) {
    Optional<Inputs.Member> member =
        name.size() > 1 ? inputs.member(name.get(0)) : Optional.empty();
    if (name.size() > 1
        && member.isEmpty()
        && value(name.get(0)).isEmpty()
        && inputs.named(name.get(0), lastPosition).isEmpty()) {
      inputs.require(name.get(0), usedAt);
    }
    Expression found =
        member.isPresent()
            ? inputs.use(inputs.column(member.get(), name.get(1), usedAt))
            : bare(name.get(0), usedAt, lastPosition);
    asInputColumn(found).ifPresent(column -> noteUse(column, usedAt));
    for (String field : name.subList(member.isPresent() ? 2 : 1, name.size())) {
      found = new UnresolvedExtractValue(found, Columns.literal(field));
    }
    return found;
  }

  private void noteUse(InputColumn column, Place usedAt) {
    if (column.type() instanceof NullType) {
      throw Mistake.alreadyReported();
    }
    column.origins().forEach(origin -> uses.accept(origin, usedAt));
  }

  private Expression bare(String name, Place usedAt, int lastPosition) {
    Optional<Value> value = value(name);
    if (value.isPresent()) {
      return reference(value.get()).orElseThrow(Mistake::alreadyReported);
    }
    List<InputColumn> columns = inputs.named(name, lastPosition);
    if (columns.size() == 1) {
      return inputs.use(columns.get(0));
    } else if (columns.size() > 1) {
      throw new Mistake(
          usedAt,
          "\"%s\" is ambiguous.\nWrite %s."
              .formatted(
                  name, columns.stream().map(InputColumn::flatName).collect(joining(" or "))));
    } else if (inputs.anyIsOpen()) {
      throw Mistake.alreadyReported();
    }
    Stream<String> known =
        Stream.concat(
            outputs().stream().map(Value::name),
            inputs.members().stream()
                .limit(lastPosition + 1L)
                .flatMap(input -> input.shape().columns().stream()));
    throw inputs.unknown(
        "column",
        name,
        known.filter(other -> !other.equalsIgnoreCase(name)).distinct().toList(),
        usedAt);
  }

  /** Within a value, its own name means what the value replaces. */
  private Optional<Value> value(String name) {
    Optional<Value> calculator = Optional.ofNullable(calculators.get(Names.fold(name)));
    Optional<Value> item = Optional.ofNullable(items.get(Names.fold(name)));
    Optional<Value> current = beingBound.stream().reduce((first, second) -> second);
    if (current.isPresent() && current.get().name().equalsIgnoreCase(name)) {
      return current.get().isCalculator() ? item : Optional.empty();
    }
    return calculator.or(() -> item);
  }

  private Expression spellOut(Expression bound) {
    return bound instanceof UnresolvedAttribute column
            && computed.containsKey(column.nameParts().head())
        ? spellOut(computed(column.nameParts().head()).expression())
        : bound.mapChildren(this::spellOut);
  }

  private DataType typeOf(String column) {
    return inputs.used(column).map(InputColumn::type).orElseGet(() -> computed(column).type());
  }

  private Computed computed(String name) {
    return requireNonNull(computed.get(name));
  }

  private static Stream<String> namesIn(Expression bound) {
    return bound instanceof UnresolvedAttribute column
        ? Stream.of(column.nameParts().head())
        : CollectionConverters.asJava(bound.children()).stream().flatMap(Scope::namesIn);
  }
}
