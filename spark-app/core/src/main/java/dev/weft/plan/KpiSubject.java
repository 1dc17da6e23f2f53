package dev.weft.plan;

import dev.weft.pipeline.DerivedTable;
import dev.weft.pipeline.Join;
import dev.weft.pipeline.Kpi;
import dev.weft.pipeline.Layer;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * The gold tables that add up the same rows, so that any of their KPIs can be had by any of their
 * groups.
 *
 * @param groups by the name of its column, the first table that has each group
 */
public record KpiSubject(List<DerivedTable> tables, List<Kpi> kpis, Map<String, Group> groups) {
  /** An item of a table's {@code by}. */
  public record Group(DerivedTable table, Text item) {}

  public static List<KpiSubject> allOf(Pipeline pipeline, SparkSession session) {
    Sql sql = new Sql(session);
    return pipeline.tables().stream()
        .flatMap(
            table ->
                table instanceof DerivedTable derived
                        && table.layer() == Layer.GOLD
                        && !derived.kpis().isEmpty()
                    ? Stream.of(derived)
                    : Stream.empty())
        .collect(Collectors.groupingBy(KpiSubject::rowsOf, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(tables -> of(tables, pipeline, sql))
        .toList();
  }

  private static String rowsOf(DerivedTable table) {
    return List.of(
            table.origin().meaning(),
            table.joins().stream().map(Join::meaning).toList(),
            table.columns(),
            table.calculators(),
            table.where())
        .toString();
  }

  private static KpiSubject of(List<DerivedTable> tables, Pipeline pipeline, Sql sql) {
    Map<String, Group> groups = new LinkedHashMap<>();
    for (DerivedTable table : tables) {
      for (Text item : table.by()) {
        String name = SelectItems.Named.of(sql.item(item), item).name();
        Group earlier = groups.putIfAbsent(name, new Group(table, item));
        if (earlier != null && !earlier.item().value().equals(item.value())) {
          groups.put(table.name() + "." + name, new Group(table, item));
        }
      }
    }
    return new KpiSubject(
        tables,
        tables.stream()
            .flatMap(table -> table.kpis().stream())
            .map(name -> KpiCatalogue.find(name, pipeline.kpis()))
            .distinct()
            .toList(),
        groups);
  }

  /** That of its first table. */
  public String name() {
    return tables.get(0).name();
  }

  public String basis() {
    return KpiBasis.describe(tables.get(0));
  }

  /**
   * Its first table with all its KPIs, by other groups. It takes names, so whoever asks writes no
   * SQL.
   */
  public DerivedTable by(List<String> names) {
    List<Text> chosen =
        names.stream()
            .distinct()
            .map(
                name ->
                    Optional.ofNullable(groups.get(name))
                        .orElseThrow(
                            () ->
                                new Mistake(
                                    Place.argument("by"),
                                    Names.unknown("group", name, groups.keySet())))
                        .item())
            .toList();
    DerivedTable first = tables.get(0);
    return new DerivedTable(
        first.header(),
        first.origin(),
        first.joins(),
        first.columns(),
        first.calculators(),
        first.where(),
        chosen,
        kpis.stream().map(kpi -> new Text(kpi.name(), kpi.sql().place())).toList());
  }
}
