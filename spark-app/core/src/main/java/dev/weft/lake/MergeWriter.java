package dev.weft.lake;

import static org.apache.spark.sql.functions.when;

import dev.weft.spark.Staging;
import dev.weft.spark.Together;
import dev.weft.transform.Difference;
import dev.weft.transform.KeySet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.functions;

/**
 * Writes the files of a merge. Old rows are known by their address, so no row is matched by key a
 * second time, and the rows that stay keep their order.
 */
final class MergeWriter {
  private static final long ROWS_PER_TASK = 125_000;
  private static final long MOST_ROWS_OF_SMALL_FILE = 50_000;
  private static final long MOST_BYTES_OF_SMALL_FILE = 8L << 20;
  // Rows near those that changed are likely to change next, and in smaller files that costs less.
  private static final long ROWS_PER_FILE_OF_HOT_SPOT = 62_500;
  private static final int PARTS_THAT_ARE_NO_HOT_SPOT = 4;
  static final int SMALL_FILES_TO_FOLD = 8;
  private static final long FEWEST_COPIED_ROWS_WORTH_A_NOTE = 100_000;

  private final OptimisticTransaction transaction;
  private final TableVersion stored;
  private final Write.Merge merge;
  private final Dataset<Row> difference;

  MergeWriter(OptimisticTransaction transaction, TableVersion stored, Write.Merge merge) {
    this.transaction = transaction;
    this.stored = stored;
    this.merge = merge;
    difference = merge.difference().rows();
  }

  List<Action> write(boolean deletionVectors) {
    List<AddFile> touched = touchedFiles();
    Set<AddFile> rewritten = new LinkedHashSet<>(filesToFold());
    // Delta cannot mark rows in the commit that first allows it.
    boolean marks = deletionVectors && stored.hasDeletionVectors();
    touched.stream()
        .filter(file -> !marks || !DeletionVectors.canMark(file))
        .forEach(rewritten::add);
    if (!deletionVectors) {
      noteIfCostly(touched);
    }
    List<AddFile> marked = touched.stream().filter(file -> !rewritten.contains(file)).toList();
    List<Supplier<List<Action>>> writes =
        List.of(
            () -> mark(marked),
            () -> writeRows(List.copyOf(rewritten)),
            () -> List.copyOf(new WriteJob(transaction, changeFeed()).changeFeed()));
    return Together.get(writes).stream().flatMap(List::stream).toList();
  }

  private List<Action> mark(List<AddFile> files) {
    return files.isEmpty()
        ? List.of()
        : DeletionVectors.mark(
            transaction, files, oldAddresses(), tasksToWrite(merge.counts().total()));
  }

  private List<AddFile> touchedFiles() {
    return stored.files().stream()
        .filter(file -> merge.files().contains(nameOf(file.path())))
        .toList();
  }

  /** Small files once there are several, and files that are mostly deleted. */
  private List<AddFile> filesToFold() {
    List<AddFile> small = stored.files().stream().filter(MergeWriter::isSmall).toList();
    return Stream.concat(
            small.stream().filter(file -> small.size() >= SMALL_FILES_TO_FOLD),
            stored.files().stream()
                .filter(file -> file.numDeletedRecords() > TableVersion.rowsIn(file)))
        .toList();
  }

  static boolean isSmall(AddFile file) {
    return TableVersion.rowsIn(file) < MOST_ROWS_OF_SMALL_FILE
        && file.size() < MOST_BYTES_OF_SMALL_FILE;
  }

  static int tasksToWrite(long rows) {
    return (int) (rows / ROWS_PER_TASK + 1);
  }

  private void noteIfCostly(List<AddFile> touched) {
    long copied = TableVersion.rowsIn(touched);
    if (copied >= Math.max(FEWEST_COPIED_ROWS_WORTH_A_NOTE, stored.rowCount() / 2)
        && merge.counts().total() < copied / 10) {
      merge
          .notes()
          .accept(
              String.format(
                  Locale.ROOT,
                  "rewrote %,d rows to change %,d; deletion-vectors = true would have saved that",
                  copied,
                  merge.counts().total()));
    }
  }

  private List<Action> writeRows(List<AddFile> rewritten) {
    List<Action> actions = new ArrayList<>(rewritten.stream().map(AddFile::remove).toList());
    long newRows = merge.counts().inserted() + merge.counts().updated();
    if (rewritten.isEmpty() && newRows == 0) {
      return actions;
    }
    Dataset<Row> rows = having(Difference.NEW).select(Difference.NEW + ".*");
    if (!rewritten.isEmpty()) {
      rows =
          stored
              .rowsWithAddresses(rewritten)
              .join(
                  KeySet.broadcastIfFew(new Staging.Staged(oldAddresses(), merge.counts().total())),
                  new String[] {TableVersion.FILE, TableVersion.ROW},
                  "left_anti")
              .drop(TableVersion.FILE, TableVersion.ROW)
              .union(rows);
    }
    int tasks = tasksToWrite(TableVersion.rowsIn(rewritten) + newRows);
    boolean isHotSpot =
        TableVersion.rowsIn(rewritten) * PARTS_THAT_ARE_NO_HOT_SPOT < stored.rowCount();
    WriteJob job = new WriteJob(transaction, rows.coalesce(tasks));
    actions.addAll(isHotSpot ? job.data(ROWS_PER_FILE_OF_HOT_SPOT) : job.data());
    return actions;
  }

  private Dataset<Row> changeFeed() {
    return images(Difference.OLD, Difference.NEW, "delete", "update_preimage")
        .union(images(Difference.NEW, Difference.OLD, "insert", "update_postimage"))
        .coalesce(tasksToWrite(merge.counts().total()));
  }

  private Dataset<Row> images(String side, String other, String alone, String paired) {
    Stream<Column> values =
        Arrays.stream(stored.schema().fieldNames()).map(name -> field(side, name));
    Column type = when(functions.col(other).isNull(), alone).otherwise(paired);
    return having(side)
        .select(
            Stream.concat(values, Stream.of(type.as(FeedReader.CHANGE_TYPE)))
                .toArray(Column[]::new));
  }

  private Dataset<Row> oldAddresses() {
    return having(Difference.OLD)
        .select(field(Difference.OLD, TableVersion.FILE), field(Difference.OLD, TableVersion.ROW));
  }

  private Dataset<Row> having(String side) {
    return difference.where(functions.col(side).isNotNull());
  }

  private static Column field(String side, String name) {
    return functions.col(side).getField(name).as(name);
  }

  // Delta names each file by a UUID, and the folders are spelt in several ways.
  static String nameOf(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
