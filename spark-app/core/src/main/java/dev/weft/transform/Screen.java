package dev.weft.transform;

import dev.weft.pipeline.Check;
import dev.weft.pipeline.Names;
import dev.weft.transform.RowRule.Surroundings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/**
 * A table's checks. Those that quarantine judge all rows, each by itself; the others then judge the
 * rows that are left.
 *
 * @param hash changes whenever a verdict could; empty without checks
 */
public record Screen(List<Bound> checks, String hash) {
  public static final Screen NONE = new Screen(List.of(), "");

  /** The quarantine's column that names the checks which a row fails. */
  public static final String REASON = Names.RESERVED_PREFIX + "reason";

  private static final String FAILS = Names.RESERVED_PREFIX + "fails";
  private static final int LONGEST_SAMPLE = 200;

  /** A check and its rule. */
  public record Bound(Check check, RowRule rule) {}

  /**
   * What takes the place of a region's rows, in the table and in its quarantine.
   *
   * @param held has the column {@link #REASON} too
   */
  public record Sorted(Region region, Dataset<Row> kept, Dataset<Row> held) {}

  /** How many rows fail a check, and one of them. */
  public record Offence(Check check, long rows, String sample) {}

  public boolean quarantines() {
    return checks.stream().anyMatch(Screen::holdsBack);
  }

  /** The tables that the checks refer to. */
  public List<String> references() {
    return checks.stream()
        .flatMap(
            bound ->
                bound.rule() instanceof RowRule.Reference reference
                    ? Stream.of(reference.table())
                    : Stream.empty())
        .distinct()
        .toList();
  }

  /** Sorts all rows of a table. */
  public Sorted sort(Dataset<Row> rows, Surroundings around) {
    return judge(Region.ALL, rows, rows, around);
  }

  /**
   * Sorts the rows that replace a region's, and the others whose verdict this can change.
   *
   * @param stored the rows of the table and of its quarantine
   */
  public Sorted sort(
      Region replaced, Dataset<Row> fresh, Dataset<Row> stored, Surroundings around) {
    if (!quarantines() || replaced.equals(Region.ALL)) {
      return judge(replaced, fresh, fresh, around);
    }
    Dataset<Row> images = replaced.inside(stored).union(fresh);
    Region reached =
        around.anew()
            ? Region.ALL
            : checks.stream()
                .filter(Screen::holdsBack)
                .map(bound -> bound.rule().reach(images, around))
                .reduce(Region.NONE, Region::plus);
    Dataset<Row> rest = replaced.outside(stored);
    return judge(
        replaced.plus(reached),
        around.staging().keep(reached.inside(rest).union(fresh)).rows(),
        rest.union(fresh),
        around);
  }

  private Sorted judge(Region region, Dataset<Row> rows, Dataset<Row> all, Surroundings around) {
    Dataset<Row> judged = rows.withColumn(REASON, functions.lit(null).cast("string"));
    if (!quarantines()) {
      return new Sorted(region, rows, judged.limit(0));
    }
    Column reason = Columns.named(REASON);
    for (Bound bound : checks.stream().filter(Screen::holdsBack).toList()) {
      Column more = functions.concat_ws(", ", reason, functions.lit(bound.check().name()));
      judged =
          bound
              .rule()
              .flag(judged, rows.equals(all) ? judged : all, around, FAILS)
              .withColumn(REASON, functions.when(Columns.named(FAILS), more).otherwise(reason))
              .drop(FAILS);
    }
    return new Sorted(
        region, judged.where(reason.isNull()).drop(REASON), judged.where(reason.isNotNull()));
  }

  /**
   * Applies the checks that warn or fail. One that the table passed looks first at just the rows
   * that can have begun to fail it.
   *
   * @param all the table as it is about to be
   * @param fresh those of its rows that may be new
   * @param failedBefore the names of the checks that its stored rows fail
   */
  public List<Offence> offences(
      Dataset<Row> all, Dataset<Row> fresh, Set<String> failedBefore, Surroundings around) {
    List<Offence> found = new ArrayList<>();
    for (Bound bound : checks.stream().filter(bound -> !holdsBack(bound)).toList()) {
      RowRule rule = bound.rule();
      if (!around.anew() && !failedBefore.contains(bound.check().name())) {
        Dataset<Row> suspects =
            rule instanceof RowRule.Reference
                ? fresh.union(rule.reach(fresh, around).inside(all))
                : fresh;
        if (failing(rule, suspects, all, around).isEmpty()) {
          continue;
        }
      }
      count(failing(rule, all, all, around), rule.columns())
          .ifPresent(tally -> found.add(new Offence(bound.check(), tally.rows(), tally.sample())));
    }
    return found;
  }

  /** A number of rows, and some columns of one. */
  public record Tally(long rows, String sample) {}

  /** Gives nothing for no rows. */
  public static Optional<Tally> count(Dataset<Row> rows, List<String> shown) {
    Row found =
        rows.select(
                functions.count(functions.lit(1)),
                functions.first(functions.struct(Columns.named(shown))))
            .first();
    return found.getLong(0) == 0
        ? Optional.empty()
        : Optional.of(
            new Tally(
                found.getLong(0),
                StringUtils.abbreviate(Columns.describe(shown, found.getStruct(1)), LONGEST_SAMPLE)
                    .replaceAll("\\p{Cc}", " ")));
  }

  private static Dataset<Row> failing(
      RowRule rule, Dataset<Row> rows, Dataset<Row> all, Surroundings around) {
    return rule.flag(rows, all, around, FAILS).where(Columns.named(FAILS));
  }

  private static boolean holdsBack(Bound bound) {
    return bound.check().onFail() == Check.Action.QUARANTINE;
  }
}
