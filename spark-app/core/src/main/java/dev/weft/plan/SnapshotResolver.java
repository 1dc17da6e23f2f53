package dev.weft.plan;

import dev.weft.lake.Bookkeeping;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.ParameterValues;
import dev.weft.pipeline.Period;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Table;
import dev.weft.transform.Columns;
import dev.weft.transform.Widening;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Fits a snapshot's definition to the periods that it has stored, none of which may be lost. */
final class SnapshotResolver {
  /** The part of a fingerprint that marks a snapshot. */
  static final String PART = "its period";

  private final Table table;
  private final Optional<TableVersion> stored;
  private final Constants constants;
  private final Place place;

  /** The periods that are stored. The table's inputs were last read for {@code written}. */
  private record Span(Period period, LocalDate first, LocalDate last, LocalDate written) {
    static Span parse(String position) {
      List<String> words = List.of(position.split(" ", -1));
      return new Span(
          Period.valueOf(words.get(0)),
          LocalDate.parse(words.get(1)),
          LocalDate.parse(words.get(2)),
          LocalDate.parse(words.get(3)));
    }

    String position() {
      return "%s %s %s %s".formatted(period.name(), first, last, written);
    }

    boolean isOnly(LocalDate day) {
      return first.equals(last) && period.startOf(day).equals(first);
    }
  }

  /** A snapshot's shape in the lake, and its periods. */
  record Resolved(Shape shape, Optional<Periods> periods) {}

  SnapshotResolver(Table table, Optional<TableVersion> stored, Constants constants) {
    this.table = table;
    this.stored = stored;
    this.constants = constants;
    place = table.header().places().of("snapshot");
  }

  /** Takes the shape that the definition gives. Leaves any other table as it is. */
  Resolved resolve(Shape own) {
    Optional<Period> wanted = table.header().snapshot();
    Optional<Span> found = span(own);
    if (wanted.isEmpty() && found.isEmpty()) {
      return new Resolved(own, Optional.empty());
    }
    LocalDate day = (LocalDate) constants.parameters().valueOf(ParameterValues.RUN_DATE, place);
    Optional<Span> others = found.filter(span -> !span.isOnly(day));
    if (others.isPresent() && !wanted.equals(others.map(Span::period))) {
      throw new Mistake(
          place,
          "holds closed periods, by %1$s, which cannot be made again.\nKeep snapshot = %1$s, and give the new table another name; or remove the table's folder."
              .formatted(others.get().period().label()));
    } else if (wanted.isEmpty() || !own.isWhole()) {
      return new Resolved(wanted.isEmpty() ? own : Shape.UNKNOWN, Optional.empty());
    } else if (Names.find(Periods.DATE, own.columns()).isPresent()) {
      throw new Mistake(
          place,
          "adds the column %s, which the table has already.\nRename that one with AS."
              .formatted(Periods.DATE));
    }
    return resolve(own, wanted.get(), wanted.get().startOf(day), others);
  }

  private Resolved resolve(Shape own, Period period, LocalDate current, Optional<Span> others) {
    StructType schema =
        new StructType().add(Periods.DATE, DataTypes.DateType).merge(own.schema(), false);
    Optional<List<String>> key =
        own.key().map(names -> Stream.concat(Stream.of(Periods.DATE), names.stream()).toList());
    if (others.isEmpty()) {
      Span span = new Span(period, current, current, current);
      return resolved(
          own,
          key,
          new Periods(current, Periods.State.ALONE, schema, key, span.position(), List.of()));
    }
    Span span = others.get();
    TableVersion version = stored.orElseThrow();
    Optional<List<String>> storedKey = version.bookkeeping().flatMap(Bookkeeping::key);
    LocalDate today = constants.now().toLocalDate();
    // A run that was dated in the future must not close the present.
    Optional<LocalDate> latest =
        span.last().isAfter(today) && !current.isAfter(today)
            ? spanOfRows(version.rows().where(Columns.named(Periods.DATE).leq(today)), period)
                .map(Span::last)
            : Optional.of(span.last());
    if (latest.filter(current::isBefore).isPresent()) {
      return resolved(
          own,
          storedKey,
          new Periods(current, Periods.State.CLOSED, version.schema(), key, "", List.of()));
    }
    Span next =
        new Span(
            period,
            Collections.min(List.of(span.first(), current)),
            Collections.max(List.of(span.last(), current)),
            current);
    // The closed periods need not be unique by a new key.
    return resolved(
        own,
        key.filter(names -> storedKey.filter(names::containsAll).isPresent()),
        new Periods(
            current,
            Periods.State.OPEN,
            holdingBoth(schema, version.schema()),
            key,
            next.position(),
            notes(span, latest.orElse(current), current)));
  }

  private static Resolved resolved(Shape own, Optional<List<String>> key, Periods periods) {
    return new Resolved(
        new Shape(periods.schema(), key, false, own.origins()), Optional.of(periods));
  }

  private static List<String> notes(Span span, LocalDate latest, LocalDate current) {
    ChronoUnit unit = span.period().unit();
    long missed = unit.between(latest, current) - 1;
    String name = span.period().label();
    LocalDate from = latest.plus(1, unit);
    List<String> notes = new ArrayList<>();
    if (current.isBefore(span.last())) {
      notes.add(
          "holds the %s of %s, from a run with a later run_date".formatted(name, span.last()));
    }
    if (missed > 0) {
      notes.add(
          missed == 1
              ? "missed the %s of %s, which has no rows".formatted(name, from)
              : "missed the %d %ss from %s to %s, which have no rows"
                  .formatted(missed, name, from, current.minus(1, unit)));
    }
    return notes;
  }

  private StructType holdingBoth(StructType now, StructType old) {
    StructType both = new StructType();
    for (StructField field : now.fields()) {
      DataType before =
          Names.find(field.name(), List.of(old.fieldNames()))
              .map(name -> old.apply(name).dataType())
              .orElse(field.dataType());
      both =
          both.add(
              field.name(),
              Widening.of(field.dataType(), before)
                  .orElseThrow(
                      () ->
                          new Mistake(
                              place,
                              "\"%1$s\" is %2$s in the closed periods, and would now be %3$s.\nCAST it to %2$s, or give it a new name."
                                  .formatted(
                                      field.name(),
                                      before.simpleString(),
                                      field.dataType().simpleString()))));
    }
    for (StructField field : old.fields()) {
      if (Names.find(field.name(), List.of(now.fieldNames())).isEmpty()) {
        both = both.add(field.name(), field.dataType());
      }
    }
    return both;
  }

  /** From the bookkeeping, or from the rows where that cannot be trusted. */
  private Optional<Span> span(Shape own) {
    Optional<Bookkeeping> kept = stored.flatMap(TableVersion::bookkeeping);
    Optional<Span> recorded =
        kept.filter(books -> books.fingerprint().containsKey(PART))
            .map(books -> Span.parse(books.position()));
    if (kept.isPresent() && (recorded.isEmpty() || stored.orElseThrow().isAsWeftLeftIt())) {
      return recorded;
    }
    return recorded
        .map(Span::period)
        .or(table.header()::snapshot)
        .or(
            () ->
                Optional.of(Period.MONTH)
                    .filter(any -> own.isWhole() && !own.columns().contains(Periods.DATE)))
        .flatMap(
            period ->
                stored
                    .filter(SnapshotResolver::isDated)
                    .flatMap(version -> spanOfRows(version.rows(), period)));
  }

  private static boolean isDated(TableVersion version) {
    return Arrays.stream(version.schema().fields())
        .anyMatch(
            field -> field.name().equals(Periods.DATE) && field.dataType() instanceof DateType);
  }

  /** Takes the likely period, unless the dates show another. */
  private static Optional<Span> spanOfRows(Dataset<Row> rows, Period likely) {
    List<LocalDate> dates =
        rows.select(Periods.DATE).na().drop().distinct().collectAsList().stream()
            .map(row -> row.getLocalDate(0))
            .sorted()
            .toList();
    Period period =
        Stream.of(likely, Period.MONTH, Period.WEEK, Period.DAY)
            .filter(one -> dates.stream().allMatch(date -> one.startOf(date).equals(date)))
            .findFirst()
            .orElseThrow();
    return dates.stream()
        .reduce((earlier, later) -> later)
        .map(last -> new Span(period, dates.get(0), last, last));
  }
}
