package dev.weft.run;

import dev.weft.lake.TableVersion;
import dev.weft.lake.TotalsFile;
import dev.weft.plan.RefreshRules;
import dev.weft.plan.ResolvedTable;
import dev.weft.plan.StoredTable;
import dev.weft.spark.SparkMessages;
import dev.weft.spark.Staging;
import dev.weft.transform.Adjustment;
import dev.weft.transform.Change;
import dev.weft.transform.Input;
import dev.weft.transform.Totals;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.slf4j.LoggerFactory;

/** Makes a table's rows from its {@link Totals}, and keeps those for the next run. */
final class TotalsUpdate {
  private final Target target;
  private final ResolvedTable.Derive recipe;
  private final Map<String, TableVersion> versions;
  private final Staging staging;
  private Optional<Consumer<TotalsFile>> due = Optional.empty();

  TotalsUpdate(
      Target target,
      ResolvedTable.Derive recipe,
      Map<String, TableVersion> versions,
      Staging staging) {
    this.target = target;
    this.recipe = recipe;
    this.versions = versions;
    this.staging = staging;
  }

  /** Nothing where they would not pay, or the table's own rows can be adjusted. */
  Optional<Totals> totals(Map<String, Input> inputs) {
    return target.isPlain()
            && recipe.deterministic()
            && recipe.obstacle().isEmpty()
            && RefreshRules.isWorthKeepingTotals(
                target.stored().map(StoredTable::rowCount).orElse(0L), versions)
            && Adjustment.of(recipe.derivation(), inputs).isEmpty()
        ? Totals.of(recipe.derivation(), inputs)
        : Optional.empty();
  }

  /** All of the table's rows, by a pass over its input. */
  Dataset<Row> computed(Totals totals, Map<String, Input> inputs) {
    return kpisOf(totals, staging.keep(totals.derivation().rows(inputs, target::note)).rows());
  }

  /** The same from the changes alone, if the stored version has its totals. */
  Dataset<Row> adjusted(Totals totals, Map<String, Input> inputs, Map<String, Change> changes) {
    return new TotalsFile(target.stored().orElseThrow().version())
        .read(totals)
        .map(
            stored ->
                kpisOf(
                    totals,
                    Adjustment.of(totals.derivation(), inputs)
                        .orElseThrow()
                        .rows(stored, changes, staging, target::note)))
        .orElseGet(() -> computed(totals, inputs));
  }

  private Dataset<Row> kpisOf(Totals totals, Dataset<Row> rows) {
    due = Optional.of(file -> file.write(totals, rows));
    return totals.kpisOf(rows);
  }

  /** After a commit, which has made any older totals useless. The table is right without them. */
  void keepBeside(TableVersion committed) {
    try {
      TotalsFile file = new TotalsFile(committed);
      file.dropAll();
      if (RefreshRules.isWorthKeepingTotals(committed.rowCount(), versions)) {
        due.ifPresent(write -> write.accept(file));
      }
    } catch (Exception e) {
      LoggerFactory.getLogger(TotalsUpdate.class).warn("The totals were not kept", e);
      if (due.isPresent()) {
        target.note(
            "its totals could not be kept, so the next change reads all of its input: "
                + SparkMessages.brief(ExceptionUtils.getRootCause(e)));
      }
    }
  }
}
