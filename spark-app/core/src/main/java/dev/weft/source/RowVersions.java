package dev.weft.source;

import dev.weft.api.Extractor;
import dev.weft.api.SourceChanges;
import dev.weft.spark.Staging;
import dev.weft.transform.Columns;
import dev.weft.transform.KeySet;
import dev.weft.transform.Ranges;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Finds changes by the transaction that wrote each row. A row that is older than the last run is in
 * the lake as it is, so where the lake has more rows than the source has old ones, some are gone.
 */
final class RowVersions implements ChangeFinder {
  private static final String WAY = "versions";
  private static final int MOST_BUCKETS = 65_536;
  private static final long FEWEST_ROWS_TO_READ_ALL = 10_000;
  private static final long FEWEST_ROWS_PER_NEW_ROW_TO_LOOK_NEARBY = 20;
  private static final long MOST_ROWS_OF_ONE_LOOKUP = 500_000;
  // If no file can be skipped, that takes a few seconds.
  private static final long MOST_KEYS_FOR_ONE_TASK = 20_000_000;
  // Rows keep 32 bits of a transaction's number, which can be compared across half of that range.
  private static final long MOST_TRANSACTIONS = 1L << 30;

  private final OpenTable source;
  private final Mark now;
  private final Staging staging;

  /**
   * Where a snapshot stands.
   *
   * @param identity changes with all that can change a table's rows and not their versions
   * @param oldestOpen every transaction before this one had ended
   */
  record Mark(String identity, long oldestOpen, long next) {}

  RowVersions(OpenTable source, Mark now, Staging staging) {
    this.staging = staging;
    this.source = source;
    this.now = now;
  }

  @Override
  public String position() {
    return WAY + " " + now.identity() + " " + now.oldestOpen();
  }

  /** An old row has not moved, so one split read it. */
  @Override
  public boolean mendsSplitsReadAt(String position) {
    return ChangeFinder.partsOf(position, WAY).filter(this::isOfThisTable).isPresent();
  }

  private boolean isOfThisTable(List<String> saved) {
    return !saved.isEmpty() && saved.get(0).equals(now.identity());
  }

  @Override
  public SourceChanges since(Extractor.Stored stored) {
    List<String> saved = ChangeFinder.partsOf(stored.position(), WAY).orElse(List.of());
    if (!isOfThisTable(saved)) {
      return new SourceChanges.Unknown(
          "the server was restarted, or the table restored, rewritten or altered");
    }
    long since = Long.parseLong(saved.get(1));
    if (since > now.next() || now.next() - since > MOST_TRANSACTIONS) {
      return new SourceChanges.Unknown("the row versions have wrapped around");
    }
    // Most rows are old, and fail the first test.
    String isNew =
        "(age(xmin) <= (SELECT age('%d'::xid)) AND age(xmin) >= 0)".formatted(since & 0xFFFF_FFFFL);
    List<String> counts = allAndNew(isNew);
    long[][] totals = source.tallySplits(counts);
    long rows = Arrays.stream(totals[0]).sum();
    long newRows = Arrays.stream(totals[1]).sum();
    if (newRows == 0 && rows == stored.rowCount()) {
      return new SourceChanges.None();
    } else if (newRows > Math.max(FEWEST_ROWS_TO_READ_ALL, rows / 2)) {
      return new SourceChanges.Unknown("most rows are new");
    }

    SourceTable table = source.table();
    Extractor.Extract written = source.only(split -> totals[1][split] > 0).rows(Fragment.of(isNew));
    // A new row may repeat the key of an old one, which only its whole bucket shows.
    boolean checksKey = !table.key().isEmpty() && !table.keyEnforced();
    if (rows - newRows == stored.rowCount() && !checksKey) {
      return some(stored.rows().get().select().limit(0), written, rows);
    }
    Buckets buckets = source.buckets(rows, MOST_BUCKETS);
    Dataset<Row> copy = stored.rows().get();
    if (!table.keyEnforced()) {
      Tallies all = tally(buckets, Buckets.Span.ALL, counts, copy);
      Buckets.Choice differing =
          buckets.where(
              bucket -> all.gone(bucket) != 0 || (checksKey && all.there()[1][bucket] > 0));
      return some(
          differing.valuesIn(copy),
          source.rows(Fragment.of(isNew + " OR ").plus(differing.inSource())),
          rows);
    }
    long gone = stored.rowCount() - (rows - newRows);
    if (newRows == 0 || newRows * FEWEST_ROWS_PER_NEW_ROW_TO_LOOK_NEARBY > rows) {
      return some(goneKeys(stored, gone, buckets, Optional.empty(), isNew), written, rows);
    }
    Ranges keys = new Ranges(written.rows().schema(), table.key());
    Extractor.Extract staged =
        new OpenTable.Rows(staging.keep(written.rows(), keys).rows(), written::warnings);
    Optional<Buckets.Span> nearby = buckets.around(keys);
    Supplier<Dataset<Row>> searched = () -> goneKeys(stored, gone, buckets, nearby, isNew);
    // A wide span costs another scan of the source, which is needless if no row was deleted.
    if (gone > newRows || nearby.orElse(Buckets.Span.ALL).length() <= rows) {
      return some(searched.get(), staged, rows);
    }
    Dataset<Row> own = staged.rows().select(Columns.named(table.key()));
    Supplier<Dataset<Row>> checked =
        () ->
            KeySet.of(own, staging).restrict(copy, table.key()).count() == gone
                ? own
                : searched.get();
    return some(own, new NoDeletesGuess(staged, checked, searched), rows);
  }

  /** The keys of the stored rows that were updated or deleted, of which there are {@code gone}. */
  private Dataset<Row> goneKeys(
      Extractor.Stored stored,
      long gone,
      Buckets buckets,
      Optional<Buckets.Span> nearby,
      String isNew) {
    Dataset<Row> copy = stored.rows().get();
    List<String> key = source.table().key();
    List<String> counts = allAndNew(isNew);
    // Rows mostly go where others are written. If as many are gone there as in all, no other is.
    Tallies found =
        nearby
            .map(span -> tally(buckets, span, counts, copy))
            .filter(near -> IntStream.range(0, buckets.count()).mapToLong(near::gone).sum() == gone)
            .orElseGet(() -> tally(buckets, Buckets.Span.ALL, counts, copy));
    Buckets.Choice differing = buckets.where(bucket -> found.gone(bucket) != 0);
    Buckets.Span span = found.here().spanOf(differing);
    Dataset<Row> staying =
        found
            .source()
            .keys(span.inSource().plus(" AND NOT " + isNew + " AND ").plus(differing.inSource()));
    Dataset<Row> before = differing.rowsOf(copy.where(span.inLake())).select(Columns.named(key));
    if (found.here().rows() > MOST_ROWS_OF_ONE_LOOKUP) {
      return before.except(staying);
    }
    // A key's further columns, beside the primary key, may be NULL.
    Dataset<Row> missing = KeySet.excludeFew(before, key, staying);
    return stored.rowCount() > MOST_KEYS_FOR_ONE_TASK ? missing : missing.coalesce(1);
  }

  private static List<String> allAndNew(String isNew) {
    return List.of("count(*)", "count(*) FILTER (WHERE " + isNew + ")");
  }

  /** By bucket, all rows and the new ones in the source, and those in the lake. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Tallies(OpenTable source, long[][] there, Buckets.Census here) {
    long gone(int bucket) {
      return here.rows(bucket) - (there[0][bucket] - there[1][bucket]);
    }
  }

  private Tallies tally(
      Buckets buckets, Buckets.Span span, List<String> counts, Dataset<Row> copy) {
    Buckets.Census here = buckets.census(copy.where(span.inLake()));
    OpenTable asked =
        span.equals(Buckets.Span.ALL) || here.rows() > MOST_ROWS_OF_ONE_LOOKUP
            ? source
            : source.unsplit();
    return new Tallies(asked, asked.where(span.inSource()).tally(buckets, counts), here);
  }

  private static SourceChanges some(Dataset<Row> replaced, Extractor.Extract rows, long rowsAfter) {
    return new SourceChanges.Some("row versions", replaced, rows, OptionalLong.of(rowsAfter));
  }
}
