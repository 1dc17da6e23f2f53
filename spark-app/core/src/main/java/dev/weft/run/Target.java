package dev.weft.run;

import dev.weft.lake.Bookkeeping;
import dev.weft.lake.Checked;
import dev.weft.lake.Feed;
import dev.weft.lake.Lake;
import dev.weft.lake.LakeTable;
import dev.weft.lake.StagedLoad;
import dev.weft.lake.TableVersion;
import dev.weft.lake.Write;
import dev.weft.plan.Periods;
import dev.weft.plan.Plan;
import dev.weft.plan.Refresh;
import dev.weft.plan.RefreshRules;
import dev.weft.plan.ResolvedTable;
import dev.weft.plan.StoredTable;
import dev.weft.spark.Staging;
import dev.weft.spark.Together;
import dev.weft.transform.Columns;
import dev.weft.transform.KeySet;
import dev.weft.transform.Region;
import dev.weft.transform.RowRule.Surroundings;
import dev.weft.transform.Screen;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;

/**
 * One table of the lake during one run. It takes rows as the source or the inputs give them, and
 * commits them only after their key and checks, to the table or its quarantine.
 */
final class Target {
  private final Job job;
  private final ResolvedTable table;
  private final Optional<StoredTable> stored;
  private final Map<String, TableVersion> references;
  private final Staging staging;
  private final Writer writer;
  private final Optional<Quarantine> quarantine;
  private final FailingRows failingRows;
  private final Set<String> notes = new LinkedHashSet<>();

  /** What all tables of a run share. */
  record Job(String pipelineName, String attemptId, Plan plan, Lake lake) {}

  /** What was done to the table, and the version that this left. */
  record Built(Refresh refresh, LakeTable.Committed result) {}

  /** What a merge would write. */
  record Pending(Write.Merge published, Optional<Write.Merge> held) {
    long addedRows() {
      return Stream.concat(Stream.of(published), held.stream())
          .mapToLong(merge -> merge.counts().inserted() - merge.counts().deleted())
          .sum();
    }
  }

  Target(Job job, ResolvedTable table, Map<String, TableVersion> versions, Staging staging) {
    this.job = job;
    this.table = table;
    this.staging = staging;
    stored = job.plan().storedTable(table);
    references = table.referencesAmong(versions);
    writer =
        new Writer(
            job,
            table,
            table.needs().stream()
                .collect(
                    Collectors.toMap(
                        name -> name,
                        name -> Objects.requireNonNull(versions.get(name)).asConsumed())),
            job.plan().storedVersion(table));
    quarantine = job.plan().quarantineOf(table).map(held -> new Quarantine(job, held, stored));
    failingRows = new FailingRows(before().failing());
    table.periods().ifPresent(periods -> notes.addAll(periods.notes()));
  }

  ResolvedTable table() {
    return table;
  }

  Optional<StoredTable> stored() {
    return stored;
  }

  /** Its rows are committed after this table's. */
  Optional<Quarantine> quarantine() {
    return quarantine;
  }

  FailingRows failingRows() {
    return failingRows;
  }

  StagedLoad stagedLoad() {
    return writer.stagedLoad();
  }

  void note(String note) {
    notes.add(note);
  }

  List<String> notes() {
    return Stream.concat(notes.stream(), failingRows.notes().stream()).toList();
  }

  /** {@code guard} hears the number of rows, and throws to refuse them. */
  Built rebuild(Refresh why, Dataset<Row> rows, LongConsumer guard, String position) {
    if (losesDeletionVectors() && table.periods().isEmpty()) {
      note(
          "readers that refuse deletion vectors still refuse this table; to mend that, remove its"
              + " folder and run again");
    }
    if (isPlain()) {
      failingRows.take(List.of());
      return commit(why, new Write.Replace(rows, checkOf(guard)), position);
    }
    Staging.Staged all = staging.keep(table.asStored(rows));
    checkOf(guard).accept(all::rows, all.count());
    Surroundings around =
        new Surroundings(DerivedUpdate.inputs(references), Map.of(), true, staging);
    Screen.Sorted sorted = table.screen().sort(all.rows(), around);
    failingRows.take(table.screen().offences(sorted.kept(), sorted.kept(), Set.of(), around));
    quarantine.ifPresent(held -> held.replace(sorted.held(), staging));
    return commit(why, inPlaceOfOpenRows(sorted.kept()), position);
  }

  Built publish(Refresh why, StagedLoad load, LongConsumer guard, String position) {
    return isPlain()
        ? commit(why, new Write.Publish(load, checkOf(guard)), position)
        : rebuild(why, load.rows(), guard, position);
  }

  /** Such a table's rows go straight to their files. */
  boolean isPlain() {
    return table.screen().checks().isEmpty() && table.periods().isEmpty();
  }

  private boolean losesDeletionVectors() {
    return stored.filter(known -> known.version().hasDeletionVectors()).isPresent()
        && !table.definition().header().deletionVectors();
  }

  private Write.Check checkOf(LongConsumer guard) {
    return (rows, rowCount) -> {
      guard.accept(rowCount);
      table.uncheckedKey().ifPresent(key -> requireUnique(key, rows.get()));
    };
  }

  private Write inPlaceOfOpenRows(Dataset<Row> rows) {
    Optional<Periods> periods =
        table.periods().filter(known -> known.state() == Periods.State.OPEN);
    if (periods.isEmpty()) {
      return new Write.Replace(rows, Write.Check.NONE);
    }
    TableVersion version = stored.orElseThrow().version();
    return version.isAsWeftLeftIt()
            && DataType.equalsIgnoreNullability(version.schema(), table.schema())
            && stored.get().kept().key().equals(table.key())
            && !losesDeletionVectors()
        ? writer.compare(Region.ALL, rows, staging, this::note)
        : new Write.Replace(
            periods.get().ofOthers(version.rows()).union(rows),
            // Another program may have written the closed periods.
            (written, rowCount) -> table.key().ifPresent(key -> requireUnique(key, written.get())));
  }

  /** Finds what must be written to put these rows in place of the stored ones of a region. */
  Pending compare(Region replaced, Dataset<Row> rows) {
    return compare(replaced, rows, () -> writer.oldRows(replaced));
  }

  /** The same for rows that take several jobs, during which the stored ones are looked up. */
  Pending compare(Region replaced, Supplier<Dataset<Row>> rows) {
    if (!replaced.isOfFewValues() || !table.screen().checks().isEmpty()) {
      return compare(replaced, rows.get());
    }
    List<Dataset<Row>> newAndOld =
        Together.get(
            List.of(
                () -> staging.keep(rows.get()).rows(),
                () -> staging.keep(writer.oldRows(replaced)).rows()));
    return compare(replaced, newAndOld.get(0), () -> newAndOld.get(1));
  }

  private Pending compare(Region replaced, Dataset<Row> rows, Supplier<Dataset<Row>> oldRows) {
    StoredTable old = stored.orElseThrow();
    Dataset<Row> fresh = table.asStored(rows);
    if (table.uncheckedKey().isPresent() || !table.screen().checks().isEmpty()) {
      fresh = staging.keep(fresh).rows();
    }
    if (table.uncheckedKey().isPresent()) {
      List<String> key = table.uncheckedKey().get();
      requireUnique(
          key,
          replaced.isDecidedBy(key)
              ? fresh
              : KeySet.of(fresh.select(Columns.named(key)), staging)
                  .restrict(replaced.outside(old.rows()), key)
                  .union(fresh));
    }
    if (table.screen().checks().isEmpty()) {
      failingRows.take(List.of());
      return new Pending(
          writer.compare(oldRows.get(), fresh, staging, this::note), Optional.empty());
    }
    Surroundings around = surroundings(old);
    Screen.Sorted sorted = table.screen().sort(replaced, fresh, old.rows(), around);
    Dataset<Row> published =
        sorted.region().outside(table.openRows(old.version().rows())).union(sorted.kept());
    failingRows.take(
        table.screen().offences(published, sorted.kept(), before().failing().keySet(), around));
    return new Pending(
        writer.compare(sorted.region(), sorted.kept(), staging, this::note),
        quarantine.map(held -> held.compare(sorted, staging)));
  }

  private Surroundings surroundings(StoredTable old) {
    Map<String, Feed> feeds = RefreshRules.feeds(old.kept(), references);
    boolean anew =
        !before().hash().equals(table.screen().hash())
            || feeds.values().stream()
                .anyMatch(
                    feed ->
                        feed instanceof Feed.Lost
                            || (feed instanceof Feed.Known known && known.rewritten()));
    return new Surroundings(
        DerivedUpdate.inputs(references), DerivedUpdate.changes(feeds), anew, staging);
  }

  Built merge(Refresh why, Pending pending, String position) {
    pending.held().ifPresent(merge -> quarantine.orElseThrow().merge(merge));
    return pending.published().counts().total() > 0
        ? commit(why, pending.published(), position)
        : withoutRows(
            new Refresh.Unchanged("no row differs; " + why.reason()),
            position,
            writer.hasMoved(position, checked()));
  }

  /** For rows that are as they were. Commits if the position or the inputs' versions have moved. */
  Built advance(Refresh why, String position) {
    return repeatChecks(position)
        .orElseGet(() -> withoutRows(why, position, writer.hasMoved(position, checked())));
  }

  /** The same where nothing has moved. */
  Built keep(Refresh why) {
    if (table.isClosed()) {
      StoredTable old = stored.orElseThrow();
      quarantine
          .filter(held -> old.quarantine().isEmpty())
          .ifPresent(
              held ->
                  held.replace(
                      old.rows().limit(0).withColumn(Screen.REASON, functions.lit("")), staging));
      return new Built(why, writer.unchanged());
    }
    String position = stored.orElseThrow().kept().position();
    return repeatChecks(position).orElseGet(() -> withoutRows(why, position, writer.trailsFar()));
  }

  private Optional<Built> repeatChecks(String position) {
    StoredTable old = stored.orElseThrow();
    return RefreshRules.checksToRepeat(old, references)
        .map(
            reason ->
                merge(
                    new Refresh.Merge(reason),
                    compare(Region.NONE, old.rows().limit(0)),
                    position));
  }

  private Built withoutRows(Refresh why, String position, boolean hasMoved) {
    return hasMoved || writer.hasOtherSettings()
        ? commit(why, new Write.NoRows(), position)
        : new Built(why, writer.unchanged());
  }

  private Built commit(Refresh why, Write write, String position) {
    return new Built(why, writer.commit(write, position, checked()));
  }

  private Checked before() {
    return stored
        .flatMap(known -> known.version().bookkeeping())
        .map(Bookkeeping::checked)
        .orElse(Checked.NONE);
  }

  private Checked checked() {
    return new Checked(
        table.screen().hash(),
        failingRows.failing(),
        quarantine
            .map(held -> held.isDue() ? job.attemptId() : before().quarantineAttemptId())
            .orElse(""));
  }

  private void requireUnique(List<String> key, Dataset<Row> rows) {
    KeyCheck.requireUnique(rows, key, table.definition().header().places().of("key"));
  }
}
