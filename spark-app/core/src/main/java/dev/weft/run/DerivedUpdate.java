package dev.weft.run;

import static java.util.stream.Collectors.toMap;

import dev.weft.lake.Feed;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Failure;
import dev.weft.plan.Periods;
import dev.weft.plan.Refresh;
import dev.weft.plan.RefreshRules;
import dev.weft.plan.ResolvedTable;
import dev.weft.spark.SparkMessages;
import dev.weft.spark.Staging;
import dev.weft.transform.Adjustment;
import dev.weft.transform.AggregateDerivation;
import dev.weft.transform.Change;
import dev.weft.transform.Derivation;
import dev.weft.transform.Input;
import dev.weft.transform.JoinDerivation;
import dev.weft.transform.KeySet;
import dev.weft.transform.Region;
import dev.weft.transform.Totals;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.slf4j.LoggerFactory;

/**
 * Brings one derived table up to date: finds the keys that its inputs' changes can affect, computes
 * those with the code of a rebuild, and writes the rows that differ.
 */
final class DerivedUpdate {
  private final String position;

  private final Target target;
  private final ResolvedTable.Derive recipe;
  private final Map<String, TableVersion> versions;
  private final Staging staging;
  private final TotalsUpdate byTotals;

  DerivedUpdate(
      Target target,
      ResolvedTable.Derive recipe,
      Map<String, TableVersion> versions,
      Staging staging) {
    this.target = target;
    this.recipe = recipe;
    this.versions = versions;
    this.staging = staging;
    byTotals = new TotalsUpdate(target, recipe, versions, staging);
    position = target.table().periods().map(Periods::position).orElse("");
  }

  static Map<String, Input> inputs(Map<String, TableVersion> versions) {
    return versions.entrySet().stream()
        .collect(toMap(Map.Entry::getKey, input -> input.getValue().asInput()));
  }

  static Map<String, Change> changes(Map<String, Feed> feeds) {
    Map<String, Change> changes = new HashMap<>();
    feeds.forEach(
        (name, feed) -> {
          if (feed instanceof Feed.Known known) {
            changes.put(name, known.change());
          }
        });
    return changes;
  }

  Target.Built execute(RunOptions options) {
    Target.Built built = update(options);
    TableVersion now = built.result().version();
    if (target.stored().filter(old -> old.version().version() == now.version()).isEmpty()) {
      byTotals.keepBeside(now);
    }
    return built;
  }

  private Target.Built update(RunOptions options) {
    Optional<Refresh> settled =
        RefreshRules.anyway(target.table(), target.stored(), options.full());
    if (settled.isPresent()) {
      return settled.get() instanceof Refresh.Rebuild
          ? rebuild(settled.get())
          : target.keep(settled.get());
    }
    Map<String, Feed> feeds = RefreshRules.feeds(target.stored().orElseThrow().kept(), versions);
    Refresh refresh = RefreshRules.afterChanges(recipe, versions, feeds);
    if (refresh instanceof Refresh.Merge) {
      return merge(refresh, changes(feeds));
    }
    return refresh instanceof Refresh.Rebuild ? rebuild(refresh) : target.keep(refresh);
  }

  private Target.Built merge(Refresh why, Map<String, Change> changes) {
    Derivation derivation = recipe.derivation();
    Map<String, Input> inputs = inputs(versions);
    Optional<Totals> totals = byTotals.totals(inputs);
    if (totals.isPresent()) {
      return mergeRows(why, Region.ALL, () -> byTotals.adjusted(totals.get(), inputs, changes));
    }
    Optional<Adjustment> adjustment = adjustment(inputs);
    TableVersion stored = target.stored().orElseThrow().version();
    if (adjustment.isPresent() && RefreshRules.isCheaperToAdjustAllGroups(stored.rowCount())) {
      return mergeRows(
          why,
          Region.ALL,
          () -> adjustment.get().rows(stored.asInput().rows(), changes, staging, target::note));
    }
    KeySet affected;
    long newlyUnmatched;
    try {
      affected = derivation.affected(inputs, changes, staging);
      newlyUnmatched =
          recipe.unmatched().map(rule -> FailingRows.newlyUnmatched(rule, changes)).orElse(0L);
    } catch (Exception e) {
      // Unlike a rebuild, this reads old versions, and rows that a later join would have dropped.
      return rebuildAfter(e);
    }
    recipe
        .unmatched()
        .ifPresent(rule -> target.failingRows().addUnmatched(rule, newlyUnmatched, this::rowsOf));
    if (affected.isEmpty()) {
      return target.advance(
          new Refresh.Unchanged(why.reason() + ", in nothing that it uses"), position);
    }
    // Groups cost a pass over their input either way, and little to compare.
    if (derivation.last() instanceof JoinDerivation
        && RefreshRules.isCheaperToRebuild(
            affected.size(), target.stored().orElseThrow().rowCount())) {
      return rebuild(
          new Refresh.Rebuild(
              String.format(
                  Locale.ROOT,
                  "%,d rows are affected, so rebuilding is cheaper",
                  affected.size())));
    }
    return mergeRows(
        why,
        Region.of(affected, derivation.scopeColumns()),
        () ->
            adjustment.isPresent()
                ? adjustment
                    .get()
                    .rows(
                        affected.restrict(stored.asInput().rows(), derivation.scopeColumns()),
                        changes,
                        staging,
                        target::note)
                : recomputed(inputs, affected));
  }

  private Target.Built mergeRows(Refresh why, Region replaced, Supplier<Dataset<Row>> rows) {
    Target.Pending pending;
    try {
      pending = target.compare(replaced, rows);
    } catch (Exception e) {
      if (e instanceof Failure || !(recipe.derivation().last() instanceof AggregateDerivation)) {
        throw e;
      }
      // Groups read change files here too, and Spark may pick out their rows before a join.
      return rebuildAfter(e);
    }
    return target.merge(why, pending, position);
  }

  private Target.Built rebuildAfter(Exception error) {
    LoggerFactory.getLogger(DerivedUpdate.class)
        .warn("Rebuilding {}", target.table().definition().label(), error);
    return rebuild(
        new Refresh.Rebuild(
            "the changes could not be followed: "
                + SparkMessages.brief(ExceptionUtils.getRootCause(error))));
  }

  /** Checks and snapshots store other rows than the groups, which are then no base to add to. */
  private Optional<Adjustment> adjustment(Map<String, Input> inputs) {
    return target.isPlain() && RefreshRules.isWorthSavingAPass(versions)
        ? Adjustment.of(recipe.derivation(), inputs)
        : Optional.empty();
  }

  private Dataset<Row> recomputed(Map<String, Input> inputs, KeySet affected) {
    Derivation derivation = recipe.derivation();
    return derivation.last() instanceof AggregateDerivation
            && RefreshRules.isCheaperToComputeAllGroups(
                affected.size(), target.stored().orElseThrow().rowCount(), versions)
        ? affected.restrict(
            staging.keep(derivation.rowsAround(inputs, affected, target::note)).rows(),
            derivation.scopeColumns())
        : derivation.rows(inputs, affected, staging, target::note);
  }

  private Dataset<Row> rowsOf(String input) {
    return Objects.requireNonNull(versions.get(input)).rows();
  }

  private Target.Built rebuild(Refresh why) {
    target.failingRows().countUnmatched(recipe.unmatched(), this::rowsOf);
    boolean mergesWillRewriteFiles =
        recipe.obstacle().isEmpty()
            && recipe.deterministic()
            && !target.table().definition().header().deletionVectors();
    Map<String, Input> inputs = inputs(versions);
    Dataset<Row> rows =
        byTotals
            .totals(inputs)
            .map(totals -> byTotals.computed(totals, inputs))
            .orElseGet(
                () ->
                    mergesWillRewriteFiles
                        ? recipe.derivation().rowsInFileOrder(inputs, target::note)
                        : recipe.derivation().rows(inputs, target::note));
    return target.rebuild(why, rows, rowCount -> {}, position);
  }
}
