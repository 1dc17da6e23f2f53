package dev.weft.plan;

import dev.weft.pipeline.Kpi;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;

/** The top-level {@code kpis}, as they apply to one table's columns. */
final class KpiCatalogue {
  private final Map<String, Kpi> kpis;
  private final Sql sql;
  private final Binder binder;
  private final Binder.Lookup columns;
  private final List<String> beingBound = new ArrayList<>();
  private final Set<Kpi> bound = new LinkedHashSet<>();
  private long uses;

  KpiCatalogue(Map<String, Kpi> kpis, Sql sql, Binder binder, Binder.Lookup columns) {
    this.kpis = kpis;
    this.sql = sql;
    this.binder = binder;
    this.columns = columns;
  }

  /** Notes the mistakes that need no table to show, so that an unused KPI is checked too. */
  static void check(Map<String, Kpi> kpis, Sql sql, Constants constants, Problems problems) {
    KpiCatalogue catalogue = withoutTable(kpis, sql, constants);
    kpis.values().forEach(kpi -> problems.attempt(() -> catalogue.bind(kpi)));
  }

  /** The other KPIs that one rests on. */
  static List<Kpi> partsOf(Kpi kpi, Resolver.Context context) {
    KpiCatalogue catalogue =
        withoutTable(context.pipeline().kpis(), context.sql(), context.constants());
    catalogue.bind(kpi);
    return catalogue.bound.stream().skip(1).toList();
  }

  private static KpiCatalogue withoutTable(Map<String, Kpi> kpis, Sql sql, Constants constants) {
    return new KpiCatalogue(
        kpis, sql, new Binder(sql, constants), (name, usedAt) -> Literal.TrueLiteral());
  }

  Kpi find(Text name) {
    return find(name, kpis);
  }

  static Kpi find(Text name, Map<String, Kpi> kpis) {
    return Names.find(name.value(), kpis.keySet())
        .map(kpis::get)
        .orElseThrow(
            () -> new Mistake(name.place(), Names.unknown("KPI", name.value(), kpis.keySet())));
  }

  Expression bind(Kpi kpi) {
    if (beingBound.contains(kpi.name())) {
      // From the first in the file, so that each cycle is reported once.
      List<String> cycle =
          new ArrayList<>(beingBound.subList(beingBound.indexOf(kpi.name()), beingBound.size()));
      Kpi first =
          kpis.values().stream()
              .filter(member -> cycle.contains(member.name()))
              .findFirst()
              .orElseThrow();
      Collections.rotate(cycle, -cycle.indexOf(first.name()));
      throw new Mistake(
          first.sql().place(),
          "the KPIs form a cycle: %s.\nWhere a column is meant, put it inside an aggregate function, such as sum()."
              .formatted(Names.cycle(cycle, first.name())));
    }
    uses = beingBound.isEmpty() ? 1 : uses + 1;
    Nesting.require(
        beingBound.size() + 1,
        uses,
        find(new Text(beingBound.isEmpty() ? kpi.name() : beingBound.get(0), kpi.sql().place()))
            .sql()
            .place());
    beingBound.add(kpi.name());
    bound.add(kpi);
    try {
      binder.meaning().put("the KPI " + kpi.name(), kpi.sql().value());
      return binder.bindKpi(sql.expression(kpi.sql()), kpi.sql().place(), this::otherKpi, columns);
    } finally {
      beingBound.remove(kpi.name());
    }
  }

  private Expression otherKpi(List<String> parts, Place usedAt) {
    String name = String.join(".", parts);
    return bind(
        named(name)
            .orElseThrow(
                () ->
                    new Mistake(
                        usedAt,
                        Names.unknown("KPI", name, kpis.keySet())
                            + " A column must stand inside an aggregate function, such as"
                            + " sum().")));
  }

  private Optional<Kpi> named(String name) {
    return Names.find(name, kpis.keySet()).map(kpis::get);
  }
}
