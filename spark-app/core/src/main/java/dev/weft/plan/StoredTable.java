package dev.weft.plan;

import dev.weft.lake.Bookkeeping;
import dev.weft.lake.TableVersion;
import dev.weft.transform.Screen;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * What the lake has of a table.
 *
 * @param quarantine the latest version of its quarantine, if its checks have one
 */
public record StoredTable(
    ResolvedTable table, TableVersion version, Optional<TableVersion> quarantine) {

  public Bookkeeping kept() {
    return version.bookkeeping().orElseThrow();
  }

  /** Whether the quarantine is the one that belongs to this version, if one does. */
  public boolean hasItsQuarantine() {
    return !table.screen().quarantines()
        || quarantine
            .filter(TableVersion::isAsWeftLeftIt)
            .map(held -> held.asConsumed().attemptId())
            .equals(Optional.of(kept().checked().quarantineAttemptId()));
  }

  /** The rows that the source or the inputs last gave, whether published or held back. */
  public Dataset<Row> rows() {
    return table.openRows(
        quarantine
            .map(held -> version.rows().union(held.rows().drop(Screen.REASON)))
            .orElseGet(version::rows));
  }

  /** Counts closed periods too. */
  public long rowCount() {
    return version.rowCount() + quarantine.map(TableVersion::rowCount).orElse(0L);
  }
}
