package dev.weft.lake;

import dev.weft.spark.Staging;
import dev.weft.transform.Totals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * The {@link Totals} of one version of a table, in its folder but outside its log. They only spare
 * a pass over the input, so they may be lost. Their name is that of the commit, and they are one
 * file, so those that are found are whole and belong to its rows.
 */
public final class TotalsFile {
  private final TableVersion table;
  private final Path folder;
  private final Configuration hadoop;

  public TotalsFile(TableVersion table) {
    this.table = table;
    folder = new Path(table.snapshot().deltaLog().dataPath(), "_totals");
    hadoop = table.snapshot().deltaLog().newDeltaHadoopConf();
  }

  public Optional<Dataset<Row>> read(Totals totals) {
    List<Path> files = Listing.paths(placeOf(totals), "part-.*\\.parquet", hadoop);
    return files.size() == 1 && DataFiles.arePresent(table.snapshot().deltaLog(), files)
        ? Optional.of(
            Staging.inOneTaskIfFew(
                DataFiles.read(SparkSession.active(), files, totals.schema()), table.rowCount()))
        : Optional.empty();
  }

  public void write(Totals totals, Dataset<Row> rows) {
    rows.coalesce(1)
        .write()
        .mode(SaveMode.Overwrite)
        .option("maxRecordsPerFile", 0)
        .parquet(placeOf(totals).toString());
  }

  /** Those of any version. */
  public void dropAll() {
    try {
      folder.getFileSystem(hadoop).delete(folder, true);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path placeOf(Totals totals) {
    Bookkeeping commit = table.bookkeeping().orElseThrow();
    return new Path(
        folder,
        commit.version() + "-" + DigestUtils.sha256Hex(commit.attemptId() + totals.meaning()));
  }
}
