package dev.weft.run;

import dev.weft.api.SourceChanges;
import dev.weft.lake.Feed;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Layer;
import dev.weft.plan.Plan;
import dev.weft.plan.RefreshRules;
import dev.weft.plan.ResolvedTable;
import dev.weft.plan.StoredTable;
import dev.weft.spark.Staging;
import dev.weft.transform.Columns;
import dev.weft.transform.Difference;
import dev.weft.transform.Input;
import dev.weft.transform.RowRule;
import dev.weft.transform.Screen;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;

/** Compares every row of a table with its source or with a rebuild from its stored inputs. */
final class Audit {
  private static final int SAMPLES_OF_EACH_KIND = 3;
  private static final int LONGEST_SAMPLE = 200;

  private final Plan plan;
  private final OpenSources sources;
  private final Map<String, Finding> ofQuarantines = new HashMap<>();

  Audit(Plan plan, OpenSources sources) {
    this.plan = plan;
    this.sources = sources;
  }

  /** Takes the tables in the plan's order. */
  Finding of(ResolvedTable table) {
    if (table.recipe() instanceof ResolvedTable.Hold hold) {
      return ofQuarantines.getOrDefault(
          table.definition().name(),
          Finding.withoutRows(Finding.Verdict.NOT_COMPARABLE, "nor was " + hold.of()));
    }
    Optional<StoredTable> found = plan.storedTable(table);
    if (table.isClosed()) {
      return Finding.withoutRows(Finding.Verdict.NOT_COMPARABLE, "the run's period is closed");
    }
    Optional<String> outdated =
        found.isEmpty() ? Optional.of("it is not in the lake") : outdated(found.get());
    if (outdated.isPresent()) {
      return Finding.withoutRows(Finding.Verdict.OUTDATED, outdated.get());
    }
    StoredTable stored = found.orElseThrow();
    if (table.recipe() instanceof ResolvedTable.Copy copy) {
      return sources.use(
          copy,
          source ->
              compare(
                  stored,
                  source.read(copy.request()).rows(),
                  () ->
                      BronzeUpdate.changes(source, copy.request(), stored)
                              instanceof SourceChanges.None
                          ? verdictByInputs(stored)
                          : Finding.Verdict.SOURCE_MOVED_ON));
    }
    ResolvedTable.Derive recipe = (ResolvedTable.Derive) table.recipe();
    if (!recipe.deterministic()) {
      return Finding.withoutRows(
          Finding.Verdict.NOT_COMPARABLE, "an expression is not deterministic");
    }
    Map<String, Input> inputs = DerivedUpdate.inputs(table.inputsAmong(plan.stored()));
    return compare(
        stored, recipe.derivation().rows(inputs, note -> {}), () -> verdictByInputs(stored));
  }

  private Optional<String> outdated(StoredTable stored) {
    ResolvedTable table = stored.table();
    return RefreshRules.outdated(stored)
        .or(() -> RefreshRules.checksToRepeat(stored, Map.of()))
        .or(
            () ->
                table.needs().stream()
                    .filter(name -> !plan.stored().containsKey(name))
                    .findFirst()
                    .map(name -> name + " is not in the lake"));
  }

  private Finding.Verdict verdictByInputs(StoredTable stored) {
    Map<String, TableVersion> needed = new HashMap<>(stored.table().inputsAmong(plan.stored()));
    needed.putAll(stored.table().referencesAmong(plan.stored()));
    return RefreshRules.feeds(stored.kept(), needed).values().stream()
            .allMatch(Feed.Empty.class::isInstance)
        ? Finding.Verdict.WRONG
        : Finding.Verdict.INPUTS_MOVED_ON;
  }

  private Finding compare(
      StoredTable stored, Dataset<Row> computed, Supplier<Finding.Verdict> verdict) {
    ResolvedTable table = stored.table();
    Dataset<Row> rows = table.asStored(computed);
    try (Staging staging = new Staging()) {
      for (ResolvedTable held : plan.quarantineOf(table).stream().toList()) {
        Map<String, Input> references = DerivedUpdate.inputs(table.referencesAmong(plan.stored()));
        Screen.Sorted sorted =
            table
                .screen()
                .sort(
                    staging.keep(rows).rows(),
                    new RowRule.Surroundings(references, Map.of(), true, staging));
        ofQuarantines.put(
            held.definition().name(),
            judge(held, stored.quarantine().orElseThrow(), sorted.held(), verdict));
        rows = sorted.kept();
      }
      return judge(table, stored.version(), rows, verdict);
    }
  }

  private static Finding judge(
      ResolvedTable table,
      TableVersion stored,
      Dataset<Row> rows,
      Supplier<Finding.Verdict> verdict) {
    Dataset<Row> own = table.openRows(stored.rows());
    try (Staging staging = new Staging()) {
      Staging.Staged difference =
          staging.keep(
              table.definition().layer() == Layer.BRONZE
                  ? Difference.audited(own, rows, table.key())
                  : Difference.beyondRounding(own, rows, table.key()));
      if (difference.count() == 0) {
        return Finding.withoutRows(Finding.Verdict.EQUAL, "");
      }
      Column old = functions.col(Difference.OLD);
      Column now = functions.col(Difference.NEW);
      List<String> samples =
          Stream.of(old.isNull(), old.isNotNull().and(now.isNotNull()), now.isNull())
              .flatMap(
                  kind -> difference.rows().where(kind).takeAsList(SAMPLES_OF_EACH_KIND).stream())
              .map(pair -> StringUtils.abbreviate(describe(table, pair), LONGEST_SAMPLE))
              .toList();
      Difference.Counts counts = Difference.Counts.of(difference.rows());
      if (!stored.isAsWeftLeftIt()) {
        return new Finding(
            Finding.Verdict.WRONG, "another program changed its rows", counts, samples);
      }
      boolean hasCursor =
          table.definition() instanceof BronzeTable copy && copy.cursor().isPresent();
      return new Finding(
          verdict.get(),
          hasCursor ? "what a run leaves is hidden from the cursor, and needs --full" : "",
          counts,
          samples);
    }
  }

  private static String describe(ResolvedTable table, Row pair) {
    List<String> columns = List.of(table.schema().fieldNames());
    List<String> key = table.key().orElse(List.of());
    if (pair.isNullAt(0) || pair.isNullAt(1)) {
      return (pair.isNullAt(0) ? "missing: " : "extra: ")
          + show(
              pair.getStruct(pair.isNullAt(0) ? 1 : 0),
              Stream.concat(key.stream(), columns.stream()).distinct().toList());
    }
    Row old = pair.getStruct(0);
    Row now = pair.getStruct(1);
    List<String> differing =
        columns.stream()
            .filter(name -> !Objects.deepEquals(old.getAs(name), now.getAs(name)))
            .toList();
    return "different: %s has %s instead of %s"
        .formatted(
            key.isEmpty() ? "the row" : show(old, key), show(old, differing), show(now, differing));
  }

  private static String show(Row row, List<String> columns) {
    return Columns.describe(
        columns,
        RowFactory.create(columns.stream().map(name -> row.get(row.fieldIndex(name))).toArray()));
  }
}
