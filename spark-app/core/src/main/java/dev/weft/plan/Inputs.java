package dev.weft.plan;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Place;
import dev.weft.transform.Relation;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;

/** The aliases of one derived table, and which of their columns it uses. */
final class Inputs {
  private final String tableLabel;
  private final List<Member> members = new ArrayList<>();
  private final Map<String, InputColumn> used = new LinkedHashMap<>();

  Inputs(String tableLabel) {
    this.tableLabel = tableLabel;
  }

  /** An input under its alias. The position of {@code from} is 0. */
  record Member(int position, String alias, String table, Shape shape) {}

  record InputColumn(Member member, String name) {
    String flatName() {
      return Relation.flatName(member.alias(), name);
    }

    DataType type() {
      return member.shape().schema().apply(name).dataType();
    }

    List<Shape.BronzeColumn> origins() {
      return member.shape().originsOf(name);
    }
  }

  void add(String alias, String table, Shape shape) {
    members.add(new Member(members.size(), alias, table, shape));
  }

  List<Member> members() {
    return members;
  }

  Optional<Member> member(String alias) {
    return members.stream().filter(member -> member.alias().equalsIgnoreCase(alias)).findFirst();
  }

  Member require(String alias, Place usedAt) {
    return member(alias)
        .orElseThrow(
            () ->
                unknown(
                    "table or alias", alias, members.stream().map(Member::alias).toList(), usedAt));
  }

  InputColumn column(Member member, String name, Place usedAt) {
    return Names.find(name, member.shape().columns())
        .map(found -> new InputColumn(member, found))
        .orElseThrow(
            () ->
                member.shape().open()
                    ? Mistake.alreadyReported()
                    : unknown(
                        "column",
                        member.alias() + "." + name,
                        member.shape().columns().stream()
                            .map(column -> member.alias() + "." + column)
                            .toList(),
                        usedAt));
  }

  /** The columns of that name in the members up to a position. */
  List<InputColumn> named(String name, int lastPosition) {
    return members.stream()
        .limit(lastPosition + 1L)
        .flatMap(
            member ->
                Names.find(name, member.shape().columns())
                    .map(found -> new InputColumn(member, found))
                    .stream())
        .toList();
  }

  boolean anyIsOpen() {
    return members.stream().anyMatch(member -> member.shape().open());
  }

  /** A reference to the column under its flat name. */
  Expression use(InputColumn column) {
    used.put(column.flatName(), column);
    return UnresolvedAttribute.quoted(column.flatName());
  }

  Optional<InputColumn> used(String flatName) {
    return Optional.ofNullable(used.get(flatName));
  }

  /** The member with the columns that were used so far, and its key. */
  Relation relation(Member member) {
    List<String> key = member.shape().key().orElse(List.of());
    List<String> columns =
        member.shape().columns().stream()
            .filter(
                name ->
                    key.contains(name) || used.containsKey(Relation.flatName(member.alias(), name)))
            .toList();
    return new Relation(member.table(), member.alias(), columns, member.shape().key());
  }

  /** The columns in use with their types, and the keys. */
  String meaning() {
    return members.stream()
        .map(
            member ->
                member.shape().key()
                    + relation(member).columns().stream()
                        .sorted()
                        .map(
                            name ->
                                name + " " + new InputColumn(member, name).type().catalogString())
                        .toList()
                        .toString())
        .toList()
        .toString();
  }

  /** A KPI serves many tables, so a message about one says which is meant. */
  Mistake unknown(String kind, String name, Collection<String> known, Place usedAt) {
    String where = (usedAt.subject() + ".").startsWith(tableLabel + ".") ? "" : " in " + tableLabel;
    return new Mistake(
        usedAt,
        "unknown %s \"%s\"%s.\n%s".formatted(kind, name, where, Names.suggest(name, known)));
  }
}
