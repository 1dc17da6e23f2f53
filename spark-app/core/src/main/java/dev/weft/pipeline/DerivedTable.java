package dev.weft.pipeline;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** A silver or gold table that is made by joins, calculators and groups. */
public record DerivedTable(
    Table.Header header,
    Origin origin,
    List<Join> joins,
    List<Text> columns,
    Map<String, Text> calculators,
    Optional<Text> where,
    List<Text> by,
    List<Text> kpis)
    implements Table {
  public boolean isGrouped() {
    return !by.isEmpty() || !kpis.isEmpty();
  }

  @Override
  public List<Text> madeOf() {
    return Stream.concat(origin.tables().stream(), joins.stream().map(Join::table)).toList();
  }

  @Override
  public String meaning() {
    return List.of(
            origin.meaning(),
            joins.stream().map(Join::meaning).toList(),
            columns,
            calculators,
            where,
            by,
            kpis)
        .toString();
  }

  /** The KPI that a column holds. */
  public Optional<Kpi> kpiOf(String column, Map<String, Kpi> defined) {
    return Names.find(column, Text.values(kpis))
        .flatMap(name -> Names.find(name, defined.keySet()))
        .map(defined::get);
  }

  /** How the file defines a column, if it does in so many words. */
  public Optional<String> formulaOf(String column, Map<String, Kpi> defined) {
    return kpiOf(column, defined)
        .map(kpi -> StringUtils.normalizeSpace(kpi.sql().value()))
        .or(() -> namedAs(column, by))
        .or(() -> definitionOf(column));
  }

  /** The calculator or item of {@code columns} that a bare name means. */
  public Optional<String> definitionOf(String name) {
    return Names.find(name, calculators.keySet())
        .map(calculators::get)
        .map(text -> StringUtils.normalizeSpace(text.value()))
        .or(() -> namedAs(name, columns));
  }

  private static Optional<String> namedAs(String name, List<Text> items) {
    Pattern alias = Pattern.compile("(?is)\\s+AS\\s+`?" + Pattern.quote(name) + "`?\\s*$");
    return items.stream()
        .map(item -> alias.matcher(item.value()))
        .filter(Matcher::find)
        .map(item -> StringUtils.normalizeSpace(item.replaceFirst("")))
        .findFirst();
  }
}
