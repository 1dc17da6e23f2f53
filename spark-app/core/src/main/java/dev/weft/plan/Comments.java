package dev.weft.plan;

import static java.util.stream.Collectors.joining;

import dev.weft.lake.TableVersion;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.DerivedTable;
import dev.weft.pipeline.Kpi;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Table;
import dev.weft.pipeline.Text;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.OptionConverters;

/**
 * What the lake tells its readers of each column: the file's description, a KPI's unit, and the
 * formula. A plain copy of a column keeps that column's comment.
 */
final class Comments {
  private final Resolver.Context context;
  private final Map<String, Map<String, String>> byTable = new HashMap<>();

  Comments(Resolver.Context context) {
    this.context = context;
  }

  void takeAsStored(String table, TableVersion stored) {
    byTable.put(table, stored.comments());
  }

  /** Notes descriptions of columns that a table does not have. */
  void check(Table table, Shape shape) {
    table
        .header()
        .descriptions()
        .forEach(
            (column, text) -> {
              if (!shape.open() && Names.find(column, shape.columns()).isEmpty()) {
                context
                    .problems()
                    .add(text.place(), Names.unknown("column", column, shape.columns()));
              }
            });
  }

  /** Takes the tables inputs first. {@code schema} has the comments of a bronze table's source. */
  Map<String, String> of(Table table, StructType schema, ResolvedTable.Recipe recipe) {
    Map<String, Text> described = table.header().descriptions();
    Map<String, List<Lineage.Node>> sources =
        table instanceof DerivedTable && recipe instanceof ResolvedTable.Derive derive
            ? derive.sources().get().columns()
            : Map.of();
    Map<String, String> comments = new HashMap<>();
    for (StructField field : schema.fields()) {
      Optional<String> own =
          Names.find(field.name(), described.keySet()).map(described::get).map(Text::value);
      Optional<String> comment =
          table instanceof DerivedTable derived
              ? computed(derived, field.name(), own)
                  .or(() -> own)
                  .or(() -> inherited(sources.getOrDefault(field.name(), List.of())))
              : own.or(
                  () ->
                      OptionConverters.toJava(field.getComment())
                          .filter(text -> table instanceof BronzeTable));
      comment
          .filter(text -> !text.isBlank())
          .ifPresent(text -> comments.put(field.name(), text.strip()));
    }
    byTable.put(table.name(), comments);
    return comments;
  }

  private Optional<String> computed(
      DerivedTable table, String column, Optional<String> description) {
    Map<String, Kpi> kpis = context.pipeline().kpis();
    Optional<Kpi> kpi = table.kpiOf(column, kpis);
    return table
        .formulaOf(column, kpis)
        .map(formula -> kpi.isPresent() ? formula : spelledOut(formula, table))
        .filter(formula -> kpi.isPresent() || !formula.matches("(?U)(\\w+\\.)?(\\w+|`[^`]*`)"))
        .map(
            formula ->
                Stream.of(
                        description
                            .or(() -> kpi.flatMap(Kpi::description))
                            .map(text -> text.strip().replaceFirst("(?<![.!?。])$", ".")),
                        kpi.flatMap(Kpi::unit)
                            .map(
                                unit ->
                                    "Unit: "
                                        + unit
                                        + (unit.equals("percent") ? ", as a fraction." : ".")),
                        Optional.of(
                            "Formula: "
                                + withoutSecrets(formula + kpi.map(this::parts).orElse(""))))
                    .flatMap(Optional::stream)
                    .collect(joining(" ")));
  }

  /** A formula that is only the name of another stands for that. */
  private static String spelledOut(String formula, DerivedTable table) {
    Set<String> seen = new HashSet<>();
    String last = formula;
    while (seen.add(last)) {
      last = table.definitionOf(StringUtils.unwrap(last, '`')).orElse(last);
    }
    return last;
  }

  private String withoutSecrets(String formula) {
    return context.pipeline().secrets().maskFormula(formula);
  }

  private String parts(Kpi kpi) {
    return KpiCatalogue.partsOf(kpi, context).stream()
        .map(part -> "; " + part.name() + " = " + StringUtils.normalizeSpace(part.sql().value()))
        .collect(joining());
  }

  /** A union's column has a comment only if its inputs agree. */
  private Optional<String> inherited(List<Lineage.Node> sources) {
    List<String> distinct =
        sources.stream()
            .map(
                source ->
                    byTable
                        .getOrDefault(source.table(), Map.of())
                        .getOrDefault(source.column(), ""))
            .distinct()
            .toList();
    return distinct.size() == 1 ? Optional.of(distinct.get(0)) : Optional.empty();
  }
}
