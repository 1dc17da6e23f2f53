package dev.weft.observe;

import dev.weft.api.PublishOutcome;
import dev.weft.api.ScriptOutcome;
import dev.weft.api.TableOutcome;
import dev.weft.pipeline.CatalogEntries;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The wording that progress and the summary share. */
final class Words {
  private Words() {}

  static String seconds(Duration duration) {
    return String.format(Locale.ROOT, "%.1f s", duration.toMillis() / 1000.0);
  }

  /** In its two largest units. */
  static String span(Duration duration) {
    if (duration.toDays() > 0) {
      return units(duration.toDays(), "d", duration.toHoursPart(), "h");
    } else if (duration.toHours() > 0) {
      return units(duration.toHours(), "h", duration.toMinutesPart(), "min");
    }
    return duration.toMinutes() > 0
        ? units(duration.toMinutes(), "min", duration.toSecondsPart(), "s")
        : duration.toSeconds() + " s";
  }

  private static String units(long large, String largeUnit, long small, String smallUnit) {
    return large + " " + largeUnit + (small == 0 ? "" : " " + small + " " + smallUnit);
  }

  static String number(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  static String count(long number, String noun) {
    return number(number) + " " + noun + (number == 1 ? "" : "s");
  }

  static String ending(TableOutcome table) {
    return switch (table.mode()) {
      case SKIPPED -> "skipped: " + table.reason();
      case FAILED -> "failed after " + seconds(table.duration());
      case UNCHANGED -> "unchanged";
      case FULL ->
          "%s in %s (%s)"
              .formatted(
                  count(table.commit().orElseThrow().rows(), "row"),
                  seconds(table.duration()),
                  table.reason());
      case INCREMENTAL ->
          changes(List.of(table.commit().orElseThrow())) + " in " + seconds(table.duration());
    };
  }

  static String ending(ScriptOutcome script) {
    return switch (script.status()) {
      case SKIPPED -> "skipped: " + script.reason();
      case FAILED -> "failed after " + seconds(script.duration());
      case SUCCEEDED -> "done in " + seconds(script.duration());
    };
  }

  static String ending(PublishOutcome copy) {
    if (copy.mode() == TableOutcome.Mode.FAILED) {
      return "not published to " + copy.to();
    } else if (copy.name().equals(CatalogEntries.KEY)) {
      return count(copy.written(), "new table") + " registered in " + copy.to();
    }
    return copy.mode() == TableOutcome.Mode.UNCHANGED
        ? copy.to() + " is up to date"
        : "published to %s: %s written, %s removed in %s%s"
            .formatted(
                copy.to(),
                count(copy.written(), "row"),
                number(copy.removed()),
                seconds(copy.duration()),
                copy.mode() == TableOutcome.Mode.FULL ? " (" + copy.reason() + ")" : "");
  }

  static String changes(List<TableOutcome.Commit> commits) {
    long inserted = commits.stream().mapToLong(TableOutcome.Commit::inserted).sum();
    long updated = commits.stream().mapToLong(TableOutcome.Commit::updated).sum();
    long deleted = commits.stream().mapToLong(TableOutcome.Commit::deleted).sum();
    return "%s inserted, %s updated, %s deleted"
        .formatted(count(inserted, "row"), number(updated), number(deleted));
  }
}
