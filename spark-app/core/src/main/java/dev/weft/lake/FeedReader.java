package dev.weft.lake;

import static org.apache.spark.sql.functions.lit;

import dev.weft.spark.Staging;
import dev.weft.transform.Change;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.actions.AddCDCFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Finds a table's {@link Feed} from its log, with no Spark job for a small table. */
final class FeedReader {
  static final String CHANGE_TYPE = "_change_type";

  private final SparkSession session;
  private final TableVersion now;
  private final DeltaLog log;

  FeedReader(SparkSession session, TableVersion now) {
    this.session = session;
    this.now = now;
    log = now.snapshot().deltaLog();
  }

  Feed since(Consumed consumed) {
    if (consumed.equals(now.asConsumed())) {
      return new Feed.Empty();
    }
    Feed recreated = new Feed.Lost("was made anew");
    if (consumed.version() >= now.version()) {
      return recreated;
    }
    Commits commits = Commits.between(log, consumed.version(), now.version());
    Optional<TableVersion> found =
        commits.allFound() ? now.at(consumed.version()) : Optional.empty();
    if (found.isEmpty()) {
      return new Feed.Lost("no longer has its log from version " + consumed.version());
    }
    if (!consumed.equals(found.get().asConsumed())) {
      return recreated;
    } else if (!commits.changeRows()) {
      return new Feed.Empty();
    }
    // The same rows as were consumed, in files that no compaction has left to be vacuumed.
    TableVersion before =
        commits.quietAtFirst() == 0
            ? found.get()
            : now.at(consumed.version() + commits.quietAtFirst()).orElseGet(found::get);
    boolean recorded = commits.recordedTheirRows();
    List<Path> files =
        (recorded
                ? Stream.<FileAction>concat(
                    commits.changeFiles().stream(), commits.appendedFiles().stream())
                : before.files().stream())
            .map(file -> file.absolutePath(log))
            .toList();
    if (!DataFiles.arePresent(log, files)) {
      return new Feed.Lost("has had its changes vacuumed or emptied");
    } else if (!recorded) {
      return new Feed.Known(
          new Change(before.rows(), now.rows(), before::asInput),
          before.rowCount() + now.rowCount(),
          true);
    }
    long count = estimateRows(commits.changeFiles()) + TableVersion.rowsIn(commits.appendedFiles());
    Dataset<Row> images =
        Staging.inOneTaskIfFew(
            DataFiles.read(session, files, now.schema().add(CHANGE_TYPE, DataTypes.StringType)),
            count);
    // An appended file lacks the column.
    Column isOld =
        functions
            .coalesce(functions.col(CHANGE_TYPE), lit("insert"))
            .isin("delete", "update_preimage");
    return new Feed.Known(
        new Change(images.where(isOld), images.where(functions.not(isOld)), before::asInput),
        count,
        false);
  }

  // The log has the size of a change file, and not its rows.
  private long estimateRows(List<AddCDCFile> files) {
    return (long)
        ((double) files.stream().mapToLong(AddCDCFile::size).sum()
            / Math.max(1, now.storedBytes())
            * now.rowCount());
  }
}
