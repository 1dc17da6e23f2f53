package dev.weft.plan;

import dev.weft.pipeline.Names;
import dev.weft.pipeline.Origin;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Text;
import dev.weft.transform.Columns;
import dev.weft.transform.StackedDerivation;
import dev.weft.transform.Widening;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The rows of several tables in common columns, each marked with its table. */
final class UnionStack implements Stack {
  private static final String MARK = Names.RESERVED_PREFIX + "input";

  private final String alias;
  private final Problems problems;
  private final List<Member> members = new ArrayList<>();
  private final Map<String, StructField> fields = new LinkedHashMap<>();

  /** {@code columns} gives its own name for each folded name of the union's that it has. */
  private record Member(String table, Shape shape, Map<String, String> columns) {}

  UnionStack(
      Resolver.Context context, String alias, Origin.Union union, Map<String, Shape> shapes) {
    this.alias = alias;
    problems = context.problems();
    for (Text written : union.tables()) {
      String table = context.nameOf(written);
      if (!table.isEmpty() && members.stream().anyMatch(other -> other.table().equals(table))) {
        problems.add(written.place(), "has \"%s\" twice.\nRemove one.".formatted(table));
      }
      Member member = new Member(table, shapes.getOrDefault(table, Shape.UNKNOWN), new HashMap<>());
      members.add(member);
      if (isKnown()) {
        align(member, union.align(), written.place());
      }
    }
    fields.put(MARK, DataTypes.createStructField(MARK, DataTypes.StringType, true));
  }

  private boolean isKnown() {
    return !members.isEmpty() && members.stream().noneMatch(member -> member.shape().open());
  }

  private void align(Member member, Origin.Alignment alignment, Place place) {
    List<String> first = usersColumns(members.get(0));
    List<String> own = usersColumns(member);
    boolean byPosition = alignment == Origin.Alignment.POSITION;
    if (byPosition && own.size() != first.size()) {
      problems.add(
          place,
          "%s has %d columns and %s has %d.\nGive both the same number, or align them by name."
              .formatted(members.get(0).table(), first.size(), member.table(), own.size()));
      byPosition = false;
    }
    for (String column : member.shape().columns()) {
      if (!column.equals(MARK)) {
        add(
            byPosition && own.contains(column) ? first.get(own.indexOf(column)) : column,
            member,
            column,
            place);
      }
    }
  }

  private static List<String> usersColumns(Member member) {
    return member.shape().columns().stream().filter(name -> !Names.isReserved(name)).toList();
  }

  private void add(String name, Member member, String column, Place place) {
    DataType own = member.shape().schema().apply(column).dataType();
    StructField earlier =
        fields.getOrDefault(Names.fold(name), DataTypes.createStructField(name, own, true));
    Optional<DataType> both = Widening.of(earlier.dataType(), own);
    if (both.isEmpty() && !(own instanceof NullType || earlier.dataType() instanceof NullType)) {
      problems.add(
          place,
          "\"%s\" is %s in %s and %s in an earlier input, and no type holds both without loss.\nGive them one type, with \"types\" in bronze or CAST in a table between."
              .formatted(
                  column, own.simpleString(), member.table(), earlier.dataType().simpleString()));
    }
    fields.put(
        Names.fold(name),
        DataTypes.createStructField(
            earlier.name(), both.orElse(DataTypes.NullType).asNullable(), true));
    member.columns().put(Names.fold(name), column);
  }

  @Override
  public String alias() {
    return alias;
  }

  @Override
  public Shape shape() {
    if (!isKnown()) {
      return Shape.UNKNOWN;
    }
    Set<String> key = new LinkedHashSet<>(List.of(MARK));
    Map<String, List<Shape.BronzeColumn>> origins = new HashMap<>();
    fields.forEach(
        (folded, field) -> {
          for (Member member : members) {
            String own = member.columns().getOrDefault(folded, "");
            if (member.shape().key().orElse(List.of()).contains(own)) {
              key.add(field.name());
            }
            origins
                .computeIfAbsent(field.name(), name -> new ArrayList<>())
                .addAll(member.shape().originsOf(own));
          }
        });
    return new Shape(
        new StructType(fields.values().toArray(StructField[]::new)),
        Optional.of(List.copyOf(key))
            .filter(all -> members.stream().allMatch(member -> member.shape().key().isPresent())),
        false,
        origins);
  }

  @Override
  public List<StackedDerivation.Part> parts(List<String> columns) {
    return members.stream()
        .map(
            member ->
                new StackedDerivation.Part(
                    member.table(),
                    functions.lit(true),
                    columns.stream().map(name -> value(member, name).as(name)).toList()))
        .toList();
  }

  @Override
  public List<Lineage.Node> sourcesOf(String column) {
    return members.stream()
        .flatMap(
            member ->
                own(member, column).map(name -> new Lineage.Node(member.table(), name)).stream())
        .toList();
  }

  @Override
  public List<Lineage.Node> deciders() {
    return List.of();
  }

  private Column value(Member member, String name) {
    if (name.equals(MARK)) {
      Column table = functions.lit(member.table());
      return member.shape().columns().contains(MARK)
          ? functions.concat_ws("/", table, Columns.named(MARK))
          : table;
    }
    return own(member, name)
        .map(Columns::named)
        .orElse(functions.lit(null))
        .cast(Objects.requireNonNull(fields.get(Names.fold(name))).dataType());
  }

  private static Optional<String> own(Member member, String name) {
    return name.equals(MARK)
        ? Names.find(MARK, member.shape().columns())
        : Optional.ofNullable(member.columns().get(Names.fold(name)));
  }

  @Override
  public String meaning(List<String> columns) {
    return members.stream()
        .map(
            member ->
                member.table()
                    + columns.stream()
                        .map(
                            name ->
                                own(member, name)
                                    .map(own -> own + member.shape().typeOf(own).catalogString()))
                        .toList())
        .toList()
        .toString();
  }
}
