package dev.weft.run;

import dev.weft.api.Extractor;
import dev.weft.api.PartedLoad;
import dev.weft.api.SourceChanges;
import dev.weft.api.TableRequest;
import dev.weft.lake.StagedLoad;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Failure;
import dev.weft.plan.Refresh;
import dev.weft.plan.RefreshRules;
import dev.weft.plan.ResolvedTable;
import dev.weft.plan.StoredTable;
import dev.weft.source.NoDeletesGuess;
import dev.weft.spark.Staging;
import dev.weft.transform.KeySet;
import dev.weft.transform.Region;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Makes one bronze table equal its source, with as little reading as the source allows. */
final class BronzeUpdate {
  // Three rows that become one say nothing about a source.
  private static final long FEWEST_LOST_ROWS_TO_STOP = 10;

  private final Target target;
  private final ResolvedTable.Copy copy;
  private final Extractor source;
  private final RunOptions options;
  private final Staging staging;

  BronzeUpdate(
      Target target,
      ResolvedTable.Copy copy,
      Extractor source,
      RunOptions options,
      Staging staging) {
    this.target = target;
    this.copy = copy;
    this.source = source;
    this.options = options;
    this.staging = staging;
  }

  static SourceChanges changes(Extractor source, TableRequest request, StoredTable stored) {
    return source.changes(
        request, new Extractor.Stored(stored.kept().position(), stored.rowCount(), stored::rows));
  }

  Target.Built execute() {
    Optional<Refresh> rebuild =
        RefreshRules.anyway(target.table(), target.stored(), options.full());
    if (rebuild.isPresent()) {
      return reload(rebuild.get());
    }
    SourceChanges changes = changes(source, copy.request(), target.stored().orElseThrow());
    if (changes instanceof SourceChanges.None) {
      return target.keep(Refresh.of(changes));
    }
    String position = source.position(copy.request());
    if (changes instanceof SourceChanges.Some some) {
      Optional<Target.Pending> merge = follow(some);
      if (merge.isPresent()) {
        return merge(Refresh.of(changes), merge.get(), position);
      }
      changes =
          new SourceChanges.Unknown("the changes found by " + some.method() + " did not add up");
    }
    return merge(Refresh.of(changes), compare(Region.ALL, source.read(copy.request())), position);
  }

  /** Gives nothing if the table would not have the source's count of rows. */
  private Optional<Target.Pending> follow(SourceChanges.Some changes) {
    // A check could fail on a deleted row that a wrong guess has left.
    return target.isPlain() && changes.rows() instanceof NoDeletesGuess guess
        ? follow(changes, changes.replaced()).or(() -> follow(changes, guess.searched().get()))
        : follow(changes, NoDeletesGuess.surelyReplacedBy(changes));
  }

  private Optional<Target.Pending> follow(SourceChanges.Some changes, Dataset<Row> replaced) {
    Region region = Region.of(KeySet.of(replaced, staging), List.of(replaced.columns()));
    return Optional.of(compare(region, changes.rows()))
        .filter(merge -> changes.rowsAfter().stream().allMatch(rows -> rows == rowsAfter(merge)));
  }

  private Target.Built reload(Refresh why) {
    String position = source.position(copy.request());
    if (target.stored().isPresent()) {
      return readWhole(why, position);
    }
    StagedLoad staged = target.stagedLoad();
    Target.Built built =
        source
            .inParts(copy.request(), options.full() ? "" : staged.progress(), staged.rowsPerPart())
            .flatMap(load -> readInParts(why, load, staged, position))
            .orElseGet(() -> readWhole(why, position));
    staged.forget();
    return built;
  }

  private Target.Built readWhole(Refresh why, String position) {
    Extractor.Extract extract = source.read(copy.request());
    Target.Built built = target.rebuild(why, extract.rows(), this::refuseShrinking, position);
    extract.warnings().forEach(target::note);
    return built;
  }

  /** Gives nothing if what earlier runs staged cannot be brought up to date. */
  private Optional<Target.Built> readInParts(
      Refresh why, PartedLoad load, StagedLoad staged, String position) {
    if (!load.continues()) {
      staged.forget();
    }
    long kept = staged.rowCount();
    for (PartedLoad.Part part : load.parts()) {
      staged.add(part.extract().rows(), part.progress());
      part.extract().warnings().forEach(target::note);
    }
    if (!load.continues()) {
      return Optional.of(target.publish(why, staged, this::refuseShrinking, position));
    }
    Optional<Dataset<Row>> rows = load.reconcile(staged.rows());
    target.note(
        rows.isPresent()
            ? String.format(Locale.ROOT, "went on from %,d rows that an earlier run had read", kept)
            : "what an earlier run had read could not be brought up to date, and was read again");
    return rows.map(current -> target.rebuild(why, current, this::refuseShrinking, position));
  }

  private Target.Pending compare(Region replaced, Extractor.Extract extract) {
    Target.Pending merge = target.compare(replaced, extract.rows());
    extract.warnings().forEach(target::note);
    return merge;
  }

  private Target.Built merge(Refresh why, Target.Pending merge, String position) {
    refuseShrinking(rowsAfter(merge));
    return target.merge(why, merge, position);
  }

  private long rowsAfter(Target.Pending merge) {
    return target.stored().orElseThrow().rowCount() + merge.addedRows();
  }

  /** A source that is being reloaded, or the wrong database, would otherwise empty every KPI. */
  private void refuseShrinking(long rowsAfter) {
    BronzeTable table = (BronzeTable) target.table().definition();
    long before = target.stored().map(StoredTable::rowCount).orElse(0L);
    boolean isComparable =
        target
            .stored()
            .filter(
                stored ->
                    stored.version().isAsWeftLeftIt()
                        && target
                            .table()
                            .fingerprint()
                            .selectsSameRows(stored.kept().fingerprint()))
            .isPresent();
    boolean shrinks =
        rowsAfter * 2 < before
            && (rowsAfter == 0 || (isComparable && before - rowsAfter >= FEWEST_LOST_ROWS_TO_STOP));
    if (shrinks && !options.allowShrink() && !table.allowShrink()) {
      throw new Failure(
          table.place(),
          String.format(
              Locale.ROOT,
              "would shrink from %,d rows to %,d.\n"
                  + "Check the source. If this is right, run once with --allow-shrink; if it is"
                  + " usual, set allow-shrink = true.",
              before,
              rowsAfter));
    }
  }
}
