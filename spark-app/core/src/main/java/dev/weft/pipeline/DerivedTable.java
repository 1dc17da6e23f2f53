package dev.weft.pipeline;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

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
}
