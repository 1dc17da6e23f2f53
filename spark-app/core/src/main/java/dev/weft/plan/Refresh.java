package dev.weft.plan;

import dev.weft.api.SourceChanges;
import dev.weft.api.TableOutcome;

/** What a run does to a table, and why. */
public sealed interface Refresh {
  String reason();

  default TableOutcome.Mode mode() {
    return this instanceof Rebuild
        ? TableOutcome.Mode.FULL
        : this instanceof Merge ? TableOutcome.Mode.INCREMENTAL : TableOutcome.Mode.UNCHANGED;
  }

  /** No row is written. */
  record Unchanged(String reason) implements Refresh {}

  /** Only the rows that differ are written. */
  record Merge(String reason) implements Refresh {}

  /** All rows are written anew. */
  record Rebuild(String reason) implements Refresh {}

  static Refresh of(SourceChanges changes) {
    if (changes instanceof SourceChanges.Some some) {
      return new Merge("changes found by " + some.method());
    }
    return changes instanceof SourceChanges.Unknown unknown
        ? new Merge("all rows compared: " + unknown.reason())
        : new Unchanged("the source has not changed");
  }
}
