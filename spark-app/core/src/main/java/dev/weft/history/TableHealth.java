package dev.weft.history;

import dev.weft.api.TableOutcome;
import dev.weft.pipeline.Table;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * What the run records say of one table.
 *
 * @param sourceMoment the oldest moment of a source that it was last confirmed against
 * @param recent what the last runs that were asked for it did, newest first
 */
public record TableHealth(
    Table table,
    Optional<Instant> sourceMoment,
    List<Attempt> recent,
    Optional<Attempt> lastPublishing) {
  private static final int FEWEST_RUNS_FOR_A_HABIT = 3;
  private static final double TIMES_SLOWER = 3;
  private static final double FEWEST_SECONDS_LOST = 30;
  private static final double TIMES_MORE_OR_FEWER_ROWS = 1.5;
  private static final double FEWEST_ROWS_OFF = 10;

  /** {@code rows} is empty if the table failed or was skipped. */
  public record Attempt(String mode, String reason, double seconds, OptionalLong rows) {}

  /** A figure of the last success that is far from the median of those before. */
  public record Unusual(double last, double usual) {}

  public boolean isLate(Instant now) {
    return table
        .header()
        .freshness()
        .filter(limit -> sourceMoment.map(moment -> moment.plus(limit).isBefore(now)).orElse(true))
        .isPresent();
  }

  /** The last attempt, if it left the table or its published copy as it was. */
  public Optional<Attempt> failure() {
    return recent.stream()
        .findFirst()
        .filter(last -> last.rows().isEmpty())
        .or(
            () ->
                lastPublishing
                    .filter(last -> last.mode().equals(TableOutcome.Mode.FAILED.label()))
                    .map(
                        last ->
                            new Attempt(
                                "not published", last.reason(), last.seconds(), last.rows())));
  }

  public Optional<Attempt> lastSuccess() {
    return successes().findFirst();
  }

  /** A rebuild is compared with rebuilds, and a merge with merges. */
  public Optional<Unusual> unusualSeconds() {
    String mode = lastSuccess().map(Attempt::mode).orElse("");
    return compare(
            successes().filter(run -> run.mode().equals(mode)).map(Attempt::seconds).toList())
        .filter(
            time ->
                time.last > Math.max(time.usual * TIMES_SLOWER, time.usual + FEWEST_SECONDS_LOST));
  }

  public Optional<Unusual> unusualRows() {
    return compare(successes().map(run -> (double) run.rows().orElseThrow()).toList())
        .filter(
            rows ->
                Math.abs(rows.last - rows.usual) >= FEWEST_ROWS_OFF
                    && Math.max(rows.last, rows.usual)
                        > Math.min(rows.last, rows.usual) * TIMES_MORE_OR_FEWER_ROWS);
  }

  /** The median of its successes. */
  Optional<Double> usualSeconds() {
    return Optional.of(successes().map(Attempt::seconds).toList())
        .filter(all -> !all.isEmpty())
        .map(TableHealth::median);
  }

  private Stream<Attempt> successes() {
    return recent.stream().filter(run -> run.rows().isPresent());
  }

  private static Optional<Unusual> compare(List<Double> newestFirst) {
    return newestFirst.size() <= FEWEST_RUNS_FOR_A_HABIT
        ? Optional.empty()
        : Optional.of(
            new Unusual(newestFirst.get(0), median(newestFirst.subList(1, newestFirst.size()))));
  }

  private static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
