package dev.weft.plan;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Place;

/** Bounds how far calculators and KPIs build on each other. Spark spells them out in places. */
final class Nesting {
  private static final int DEEPEST = 100;
  private static final int MOST_USES = 10_000;

  private Nesting() {}

  /**
   * Throws a mistake past the limits.
   *
   * @param uses how many definitions one rests on, each counted as often as it is used
   */
  static void require(int depth, long uses, Place place) {
    if (depth > DEEPEST || uses > MOST_USES) {
      throw new Mistake(
          place,
          "rests on too many other definitions: the limits are a chain of 100, and 10,000 uses in"
              + " all.\nCompute some of them in an earlier table.");
    }
  }
}
