package dev.weft.source;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.lit;

import dev.weft.api.Extractor;
import dev.weft.api.SourceChanges;
import dev.weft.api.TableRequest;
import dev.weft.spark.Staging;
import dev.weft.transform.Columns;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/** Finds changes by a column that rises with each write, and deletes by comparing keys. */
final class CursorChanges implements ChangeFinder {
  private static final String WAY = "cursor";
  private static final int MOST_BUCKETS = 65_536;
  private static final String SIDES = "_weft_sides";
  private static final int IN_LAKE = 1;
  private static final int IN_SOURCE = 2;
  private static final int JUST_READ = 4;
  // Covers the hour that a clock without a zone repeats each autumn.
  private static final Duration USUAL_LOOKBACK = Duration.ofHours(1);

  private final OpenTable source;
  private final TableRequest.Cursor cursor;
  private final SourceColumn column;
  private final String identity;
  private final Staging staging;
  private Instant keysCompared = Instant.now();
  private @Nullable String greatest;

  /** {@code origin} tells one database from another. */
  CursorChanges(OpenTable source, TableRequest request, String origin, Staging staging) {
    this.source = source;
    this.staging = staging;
    cursor = request.cursor().orElseThrow();
    column = requireNonNull(source.table().cursor());
    // Unless the source enforces the key, other parameters can give a key another row.
    SourceTable table = source.table();
    identity =
        DigestUtils.md5Hex(
            List.of(
                    origin,
                    String.valueOf(table.name()),
                    column.name(),
                    table.keyEnforced() ? "" : new TreeMap<>(table.parameters()))
                .toString());
  }

  @Override
  public String position() {
    return String.join(
        " ",
        WAY,
        identity,
        cursor.compareKeysEvery().isZero() ? Instant.EPOCH.toString() : keysCompared.toString(),
        greatest());
  }

  @Override
  public SourceChanges since(Extractor.Stored stored) {
    List<String> saved = ChangeFinder.partsOf(stored.position(), WAY).orElse(List.of());
    if (!saved.isEmpty() && !saved.get(0).equals(identity)) {
      return new SourceChanges.Unknown(
          "the cursor's position is that of another source, column or parameter");
    } else if (saved.isEmpty() || saved.get(2).isEmpty() || greatest().isEmpty()) {
      return new SourceChanges.Unknown("the cursor has no position yet");
    } else if (rank(greatest()).compareTo(rank(saved.get(2))) < 0) {
      return new SourceChanges.Unknown("the cursor has gone back");
    }
    String quoted = source.dialect().quote(column.name());
    Fragment recent =
        source
            .dialect()
            .atLeast(quoted, lessLookback(saved.get(2)))
            .plus(" OR " + quoted + " IS NULL");
    Column[] key = Columns.named(source.table().key());
    Extractor.Extract changed = staged(source.rowsInStatements(List.of(recent)));
    Instant lastCompared = Instant.parse(saved.get(1));
    if (lastCompared.plus(cursor.compareKeysEvery()).isAfter(keysCompared)) {
      keysCompared = lastCompared;
      return new SourceChanges.Some(
          "the cursor, without deletes", changed.rows().select(key), changed, OptionalLong.empty());
    }

    // With the cursor beside the key, a write that came later than the lookback allows shows too.
    List<String> names =
        Stream.concat(source.table().key().stream(), Stream.of(column.lakeName()))
            .distinct()
            .toList();
    Column[] stamped = Columns.named(names);
    Staging.Staged keys = staging.keep(source.columns(names, SourceTable.EVERY_ROW));
    Column sides = functions.col(SIDES);
    Dataset<Row> lone =
        staging
            .keep(
                stored
                    .rows()
                    .get()
                    .select(stamped)
                    .withColumn(SIDES, lit(IN_LAKE))
                    .union(keys.rows().withColumn(SIDES, lit(IN_SOURCE)))
                    .union(changed.rows().select(stamped).withColumn(SIDES, lit(JUST_READ)))
                    .groupBy(stamped)
                    .agg(functions.bit_or(sides).as(SIDES))
                    .where(sides.isin(IN_LAKE, IN_SOURCE)))
            .rows();
    // A row can be new under an old cursor: it got a new key, came late, or began to match "where".
    Buckets buckets = source.buckets(keys.count(), MOST_BUCKETS);
    Set<Long> missed =
        Set.copyOf(
            lone.where(sides.equalTo(IN_SOURCE))
                .select(buckets.inLake())
                .distinct()
                .as(Encoders.LONG())
                .collectAsList());
    if (!missed.isEmpty()) {
      changed =
          staged(
              source.rows(
                  recent
                      .plus(" OR ")
                      .plus(buckets.where(bucket -> missed.contains((long) bucket)).inSource())));
    }
    return new SourceChanges.Some(
        "the cursor",
        lone.select(key).union(changed.rows().select(key)),
        changed,
        source.holdsOneMoment() ? OptionalLong.of(keys.count()) : OptionalLong.empty());
  }

  private Extractor.Extract staged(Extractor.Extract extract) {
    return new OpenTable.Rows(staging.keep(extract.rows()).rows(), extract::warnings);
  }

  /** Asked before any row is read. A stamp in the future would hide every change until then. */
  private String greatest() {
    if (greatest == null) {
      String quoted = source.dialect().quote(column.name());
      String text =
          source.value(
              "max(" + quoted + ")",
              isNumber() ? SourceTable.EVERY_ROW : Fragment.of(quoted + " <= CURRENT_TIMESTAMP"));
      greatest =
          text.startsWith("0000")
              ? ""
              : text.replace(' ', 'T').replace("T+", "+").replace("T-", "-");
    }
    return greatest;
  }

  private boolean isNumber() {
    return column.type() instanceof NumericType;
  }

  private Object lessLookback(String value) {
    if (isNumber()) {
      return new BigDecimal(value).subtract(BigDecimal.valueOf(cursor.lookbackSteps().orElse(0)));
    }
    Duration lookback = cursor.lookbackTime().orElse(USUAL_LOOKBACK);
    TemporalAccessor time = ExactValues.parseTime(value);
    return time instanceof LocalDate date
        ? date.atStartOfDay().minus(lookback).toLocalDate()
        : ((Temporal) time).minus(lookback);
  }

  private BigDecimal rank(String value) {
    if (isNumber()) {
      return new BigDecimal(value);
    }
    TemporalAccessor time = ExactValues.parseTime(value);
    return BigDecimal.valueOf(
        time instanceof OffsetDateTime zoned
            ? zoned.toEpochSecond()
            : (time instanceof LocalDate date ? date.atStartOfDay() : (LocalDateTime) time)
                .toEpochSecond(ZoneOffset.UTC));
  }
}
