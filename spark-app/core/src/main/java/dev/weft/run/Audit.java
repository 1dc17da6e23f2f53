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
import dev.weft.publish.Publisher;
import dev.weft.spark.Staging;
import dev.weft.transform.Difference;
import dev.weft.transform.Input;
import dev.weft.transform.RowRule;
import dev.weft.transform.Screen;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Compares every row of a table with its source or with a rebuild from its stored inputs. */
final class Audit {

  private final Plan plan;
  private final OpenSources sources;
  private final Map<String, Finding> ofQuarantines = new HashMap<>();

  Audit(Plan plan, OpenSources sources) {
    this.plan = plan;
    this.sources = sources;
  }

  /** Takes the tables in the plan's order. */
  Finding of(ResolvedTable table) {
    if (table.recipe() instanceof ResolvedTable.Quarantined held) {
      return ofQuarantines.getOrDefault(
          table.definition().name(),
          Finding.withoutRows(Finding.Verdict.NOT_COMPARABLE, "nor was " + held.of()));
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
    if (table.definition().isOfMessages()) {
      return Finding.withoutRows(Finding.Verdict.NOT_COMPARABLE, "messages cannot be read again");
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
    Finding finding =
        Findings.of(
            table.definition().layer() == Layer.BRONZE
                ? Difference.audited(own, rows, table.key())
                : Difference.beyondRounding(own, rows, table.key()),
            table.key(),
            () -> stored.isAsWeftLeftIt() ? verdict.get() : Finding.Verdict.WRONG);
    if (!finding.isDifference()) {
      return finding;
    } else if (!stored.isAsWeftLeftIt()) {
      return finding.withDetail("another program changed its rows");
    }
    return table.definition() instanceof BronzeTable copy && copy.cursor().isPresent()
        ? finding.withDetail("what a run leaves is hidden from the cursor, and needs --full")
        : finding;
  }

  /** Compares a table's published copy with the table as it is stored. */
  Finding ofCopy(ResolvedTable table, Publisher publisher) {
    return plan.storedVersion(table)
        .flatMap(
            version ->
                publisher.readBack(
                    table.definition(),
                    version,
                    pair ->
                        Findings.of(
                            Difference.audited(pair.copy(), pair.expected(), pair.key()),
                            pair.key(),
                            () ->
                                pair.isBehind()
                                    ? Finding.Verdict.INPUTS_MOVED_ON
                                    : Finding.Verdict.WRONG)))
        .orElse(
            Finding.withoutRows(Finding.Verdict.OUTDATED, "it is missing, or has other columns"));
  }
}
