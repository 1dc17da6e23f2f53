package dev.weft.run;

import dev.weft.api.TableOutcome;
import dev.weft.lake.Bookkeeping;
import dev.weft.lake.Checked;
import dev.weft.lake.Consumed;
import dev.weft.lake.LakeTable;
import dev.weft.lake.StagedLoad;
import dev.weft.lake.TableVersion;
import dev.weft.lake.Write;
import dev.weft.pipeline.Table;
import dev.weft.plan.ResolvedTable;
import dev.weft.spark.Staging;
import dev.weft.transform.Difference;
import dev.weft.transform.Region;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The ways to follow the stored version of one Delta table with a commit. */
final class Writer {
  private static final int MOST_VERSIONS_BEHIND = 20;

  private final Target.Job job;
  private final ResolvedTable table;
  private final LakeTable place;
  private final Optional<TableVersion> stored;
  private final Map<String, Consumed> inputs;

  Writer(
      Target.Job job,
      ResolvedTable table,
      Map<String, Consumed> inputs,
      Optional<TableVersion> stored) {
    this.job = job;
    this.table = table;
    this.inputs = inputs;
    place = job.lake().table(table.definition());
    this.stored = stored;
  }

  StagedLoad stagedLoad() {
    return place.stagedLoad(
        table.schema(),
        table.key().orElse(List.of()),
        new TreeMap<>(table.fingerprint().hashes()).toString());
  }

  /** Finds what must be written to put these rows in place of the stored ones of a region. */
  Write.Merge compare(Region region, Dataset<Row> rows, Staging staging, Consumer<String> notes) {
    return compare(oldRows(region), rows, staging, notes);
  }

  /** The stored rows of a region, each with its address. */
  Dataset<Row> oldRows(Region region) {
    return region.inside(table.openRows(stored.orElseThrow().rowsWithAddresses()));
  }

  Write.Merge compare(
      Dataset<Row> old, Dataset<Row> rows, Staging staging, Consumer<String> notes) {
    return Write.Merge.of(Difference.exact(old, rows, table.key()), staging, notes);
  }

  /** Whether a commit of no rows would record anything new. */
  boolean hasMoved(String position, Checked checked) {
    Bookkeeping kept = stored.flatMap(TableVersion::bookkeeping).orElseThrow();
    return !position.equals(kept.position())
        || !inputs.equals(kept.inputs())
        || !checked.equals(kept.checked());
  }

  /** Each run reads an input's log from the version that was consumed, which is kept for that. */
  boolean trailsFar() {
    Map<String, Consumed> consumed =
        stored.flatMap(TableVersion::bookkeeping).orElseThrow().inputs();
    return inputs.entrySet().stream()
        .anyMatch(
            input ->
                input.getValue().version()
                        - consumed.getOrDefault(input.getKey(), input.getValue()).version()
                    >= MOST_VERSIONS_BEHIND);
  }

  boolean hasOtherSettings() {
    TableVersion version = stored.orElseThrow();
    Table.Header header = table.definition().header();
    return !version.description().equals(header.description())
        || !version.comments().equals(table.comments())
        || version.hasDeletionVectors() != header.deletionVectors();
  }

  LakeTable.Committed unchanged() {
    TableVersion version = stored.orElseThrow();
    return new LakeTable.Committed(
        version, new TableOutcome.Commit(version.version(), version.rowCount(), 0, 0, 0));
  }

  LakeTable.Committed commit(Write write, String position, Checked checked) {
    return place.commit(
        stored,
        write instanceof Write.Merge merge && merge.counts().total() == 0
            ? new Write.NoRows()
            : write,
        table.comments(),
        version ->
            new Bookkeeping(
                job.pipelineName(),
                job.attemptId(),
                version,
                table.fingerprint().hashes(),
                table.key(),
                inputs,
                position,
                checked));
  }
}
