package dev.weft.run;

import dev.weft.transform.Difference;
import java.util.List;

/**
 * What comparing one table showed.
 *
 * @param detail why, where the verdict alone does not say
 * @param counts of the rows that a repair would insert, update and delete
 * @param samples a few of each kind
 */
public record Finding(
    Verdict verdict, String detail, Difference.Counts counts, List<String> samples) {
  /** Only {@link #WRONG} is not mended by an ordinary run. */
  public enum Verdict {
    EQUAL,
    NOT_COMPARABLE,
    OUTDATED,
    SOURCE_MOVED_ON,
    INPUTS_MOVED_ON,
    WRONG
  }

  static Finding withoutRows(Verdict verdict, String detail) {
    return new Finding(verdict, detail, Difference.Counts.NONE, List.of());
  }

  /** What was compared, and what it should equal, in words. */
  public record Subject(String name, String reference) {}

  Finding withDetail(String why) {
    return new Finding(verdict, why, counts, samples);
  }

  public boolean isDifference() {
    return verdict != Verdict.EQUAL && verdict != Verdict.NOT_COMPARABLE;
  }
}
