package dev.weft.lake;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.catalog.DeltaTableV2;
import org.apache.spark.sql.delta.commands.VacuumCommand;
import org.apache.spark.util.ManualClock;
import scala.Option;

/** Tidies one table's files, and changes none of its rows. */
public record Upkeep(SparkSession session, LakeTable table, TableVersion stored) {
  /** Folds small files together, and rewrites those of which over a tenth is deleted. */
  public int compact() {
    List<AddFile> small = stored.files().stream().filter(MergeWriter::isSmall).toList();
    return rewrite(
        file ->
            (small.size() > MergeWriter.tasksToWrite(TableVersion.rowsIn(small))
                    && MergeWriter.isSmall(file))
                || file.numDeletedRecords() * 9 > TableVersion.rowsIn(file));
  }

  /** Rewrites every file that still holds a deleted row. */
  public int dropDeletedRows() {
    return rewrite(file -> file.numDeletedRecords() > 0);
  }

  /**
   * Removes the files that no version since a time needs, and gives their bytes. A time, unlike an
   * age, also holds for a process that pauses while another takes over.
   */
  public long vacuum(Instant before) {
    Path folder = stored.snapshot().deltaLog().dataPath();
    session.conf().set("spark.databricks.delta.retentionDurationCheck.enabled", false);
    // Commits to a table that never changes would push its bookkeeping's own out of the log.
    session.conf().set("spark.databricks.delta.vacuum.logging.enabled", false);
    // The default is 10,000 tasks for each listing.
    session
        .conf()
        .set(
            "spark.sql.sources.parallelPartitionDiscovery.parallelism",
            session.sparkContext().defaultParallelism());
    long bytes = bytesIn(folder);
    // Delta prints a line of its own.
    scala.Console.withOut(
        OutputStream.nullOutputStream(),
        () ->
            VacuumCommand.gc(
                session,
                DeltaTableV2.apply(
                    session, folder, scala.collection.immutable.Map$.MODULE$.empty(), "VACUUM"),
                false,
                Option.apply(0.0),
                Option.empty(),
                Option.empty(),
                scala.collection.immutable.Map$.MODULE$.empty(),
                new ManualClock(before.toEpochMilli())));
    return Math.max(0, bytes - bytesIn(folder));
  }

  /**
   * Removes the log before the last checkpoint that is older than a time and not after a version.
   */
  public void trimLog(Instant before, long oldestNeeded) {
    Path log = stored.snapshot().deltaLog().logPath();
    try {
      Configuration hadoop = session.sessionState().newHadoopConf();
      FileSystem files = log.getFileSystem(hadoop);
      List<FileStatus> entries = Listing.of(log, "\\d{20}\\..*", hadoop);
      long first =
          entries.stream()
              .filter(
                  file ->
                      file.getPath().getName().endsWith(".checkpoint.parquet")
                          && file.getModificationTime() < before.toEpochMilli()
                          && versionOf(file) <= oldestNeeded)
              .mapToLong(Upkeep::versionOf)
              .max()
              .orElse(0);
      for (FileStatus old : entries.stream().filter(file -> versionOf(file) < first).toList()) {
        files.delete(old.getPath(), false);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long versionOf(FileStatus entry) {
    return Long.parseLong(StringUtils.substringBefore(entry.getPath().getName(), "."));
  }

  private int rewrite(Predicate<AddFile> chosen) {
    List<AddFile> old = stored.files().stream().filter(chosen).toList();
    if (old.isEmpty()) {
      return 0;
    }
    OptimisticTransaction transaction = table.begin(Optional.of(stored));
    List<Action> actions = new ArrayList<>();
    new WriteJob(
            transaction,
            stored.rowsOf(old).coalesce(MergeWriter.tasksToWrite(TableVersion.rowsIn(old))))
        .data()
        .forEach(file -> actions.add(withoutDataChange(file)));
    old.forEach(file -> actions.add(file.removeWithTimestamp(System.currentTimeMillis(), false)));
    table.commit(transaction, actions, SaveMode.Append);
    return old.size();
  }

  private static AddFile withoutDataChange(AddFile file) {
    return file.copy(
        file.path(),
        file.partitionValues(),
        file.size(),
        file.modificationTime(),
        false,
        file.stats(),
        file.tags(),
        file.deletionVector(),
        file.baseRowId(),
        file.defaultRowCommitVersion(),
        file.clusteringProvider(),
        file.copy$default$12(),
        file.copy$default$13());
  }

  private long bytesIn(Path folder) {
    try {
      return folder
          .getFileSystem(session.sessionState().newHadoopConf())
          .getContentSummary(folder)
          .getLength();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
