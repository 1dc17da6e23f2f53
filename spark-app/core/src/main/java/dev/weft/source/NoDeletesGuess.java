package dev.weft.source;

import dev.weft.api.Extractor;
import dev.weft.api.SourceChanges;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Written rows that are offered in place of their own keys alone, on the guess that none was
 * deleted. A merge shows for free whether that is so: otherwise it leaves too many rows.
 *
 * @param checked gives the keys that are truly replaced
 * @param searched gives the same at less cost, once the guess is known to be wrong
 */
public record NoDeletesGuess(
    Extractor.Extract written, Supplier<Dataset<Row>> checked, Supplier<Dataset<Row>> searched)
    implements Extractor.Extract {
  /** What the changes replace, for a caller that cannot try a guess and take it back. */
  public static Dataset<Row> surelyReplacedBy(SourceChanges.Some changes) {
    return changes.rows() instanceof NoDeletesGuess guess
        ? guess.checked.get()
        : changes.replaced();
  }

  @Override
  public Dataset<Row> rows() {
    return written.rows();
  }

  @Override
  public List<String> warnings() {
    return written.warnings();
  }
}
