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
    Pattern alias = Pattern.compile("(?is)\\s+AS\\s+`?" + Pattern.quote(column) + "`?\\s*$");
    return kpiOf(column, defined)
        .map(Kpi::sql)
        .or(() -> Optional.ofNullable(calculators.get(column)))
        .map(Text::value)
        .or(
            () ->
                Stream.concat(by.stream(), columns.stream())
                    .map(item -> alias.matcher(item.value()))
                    .filter(Matcher::find)
                    .map(item -> item.replaceFirst(""))
                    .findFirst())
        .map(StringUtils::normalizeSpace);
  }
}
