package dev.weft.plan;

import dev.weft.lake.Bookkeeping;
import dev.weft.lake.Feed;
import dev.weft.lake.TableVersion;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.types.DataType;

/** Decides how a table is brought up to date. */
public final class RefreshRules {
  // Below this, either way takes a moment, and a merge keeps the change feed exact.
  private static final long FEWEST_ROWS_THAT_COST = 10_000;
  // A changed row is shuffled to cancel it out, and an affected one to compare it; a rebuild
  // streams its rows, at about a quarter of that cost each.
  private static final int COST_OF_MERGING_A_ROW = 4;
  private static final long FEWEST_ROWS_OF_COSTLY_PASS = 200_000;
  private static final long MOST_GROUPS_WITH_TOTALS = 250_000;
  private static final int FEWEST_ROWS_PER_GROUP_WITH_TOTALS = 20;

  private RefreshRules() {}

  /** What is done to a table whatever its source or inputs have done, if anything is. */
  public static Optional<Refresh> anyway(
      ResolvedTable table, Optional<StoredTable> found, boolean full) {
    if (found.isEmpty()) {
      return Optional.of(new Refresh.Rebuild("new table"));
    } else if (table.isClosed()) {
      return Optional.of(
          new Refresh.Unchanged(
              "the period of %s is closed".formatted(table.periods().orElseThrow().current())));
    }
    TableVersion stored = found.get().version();
    return outdated(found.get())
        .or(() -> reason(full, "asked for with --full"))
        .or(() -> reason(!stored.isAsWeftLeftIt(), "another program changed its rows"))
        .or(
            () ->
                reason(
                    stored.hasDeletionVectors() && !table.definition().header().deletionVectors(),
                    "deletion vectors were turned off"))
        .or(
            () ->
                reason(
                    table.recipe() instanceof ResolvedTable.Derive derive
                        && !derive.deterministic(),
                    "an expression is not deterministic"))
        .map(Refresh.Rebuild::new);
  }

  /** Why the stored table and its quarantine are no start for this run. */
  public static Optional<String> outdated(StoredTable stored) {
    ResolvedTable table = stored.table();
    return table
        .periods()
        .filter(
            periods ->
                stored
                    .version()
                    .bookkeeping()
                    .filter(
                        kept ->
                            kept.fingerprint().containsKey(SnapshotResolver.PART)
                                && !kept.position().equals(periods.position()))
                    .isPresent())
        .map(periods -> "the period of %s begins".formatted(periods.current()))
        .or(() -> outdated(table, stored.version()))
        .or(() -> reason(!stored.hasItsQuarantine(), "its quarantine is not the one made with it"));
  }

  /** Why stored rows must be judged again although they are as they were. */
  public static Optional<String> checksToRepeat(
      StoredTable stored, Map<String, TableVersion> references) {
    return reason(
            !stored.kept().checked().hash().equals(stored.table().screen().hash()),
            "its checks changed")
        .or(
            () ->
                feeds(stored.kept(), references).entrySet().stream()
                    .filter(feed -> !(feed.getValue() instanceof Feed.Empty))
                    .findFirst()
                    .map(feed -> feed.getKey() + " changed, to which a check refers"));
  }

  /** Why the stored table does not mean what the file says now. */
  public static Optional<String> outdated(ResolvedTable table, TableVersion stored) {
    if (stored.bookkeeping().isEmpty()) {
      return Optional.of("it has no bookkeeping");
    }
    Bookkeeping kept = stored.bookkeeping().get();
    return table
        .fingerprint()
        .changeFrom(kept.fingerprint())
        .or(
            () ->
                reason(
                    !DataType.equalsIgnoreNullability(stored.schema(), table.schema()),
                    "its columns changed"))
        .or(() -> reason(!kept.key().equals(table.key()), "its key changed"));
  }

  /** How each input has changed since a derived table last read it. */
  public static Map<String, Feed> feeds(Bookkeeping kept, Map<String, TableVersion> inputs) {
    Map<String, Feed> feeds = new LinkedHashMap<>();
    inputs.forEach(
        (name, version) ->
            feeds.put(
                name,
                Optional.ofNullable(kept.inputs().get(name))
                    .map(version::since)
                    .orElse(new Feed.Lost("is a new input"))));
    return feeds;
  }

  /** For a derived table that can be built on. */
  public static Refresh afterChanges(
      ResolvedTable.Derive recipe, Map<String, TableVersion> inputs, Map<String, Feed> feeds) {
    Map<String, Long> changed = new LinkedHashMap<>();
    Set<String> rewritten = new LinkedHashSet<>();
    for (Map.Entry<String, Feed> feed : feeds.entrySet()) {
      if (feed.getValue() instanceof Feed.Lost lost) {
        return new Refresh.Rebuild(feed.getKey() + " " + lost.why());
      } else if (feed.getValue() instanceof Feed.Known known) {
        changed.put(feed.getKey(), known.rowCount());
        if (known.rewritten()) {
          rewritten.add(feed.getKey());
        }
      }
    }
    return afterChanges(recipe, inputs, changed, rewritten);
  }

  /**
   * The same, from the sizes alone.
   *
   * @param changed by input, how many rows its changes have
   * @param rewritten the inputs among those that were written anew
   */
  public static Refresh afterChanges(
      ResolvedTable.Derive recipe,
      Map<String, TableVersion> inputs,
      Map<String, Long> changed,
      Set<String> rewritten) {
    if (changed.isEmpty()) {
      return new Refresh.Unchanged("no input has changed");
    }
    String names = String.join(", ", changed.keySet());
    if (recipe.obstacle().isPresent()) {
      return new Refresh.Rebuild(names + " changed, and it has " + recipe.obstacle().get());
    }
    for (String name : changed.keySet()) {
      if (!recipe.derivation().follows(name)) {
        return new Refresh.Rebuild(name + " changed, of which every group can see all rows");
      }
    }
    long changedRows = changed.values().stream().mapToLong(Long::longValue).sum();
    long inputRows = rowsOf(inputs);
    if (!rewritten.isEmpty() && changedRows >= inputRows) {
      return new Refresh.Rebuild(
          String.join(", ", rewritten) + (rewritten.size() == 1 ? " was" : " were") + " rewritten");
    }
    // An update is two rows of a feed.
    return isCheaperToRebuild(changedRows / 2, inputRows)
        ? new Refresh.Rebuild("so much of " + names + " changed that rebuilding is cheaper")
        : new Refresh.Merge(names + " changed");
  }

  public static boolean isCheaperToRebuild(long affectedRows, long allRows) {
    return affectedRows > FEWEST_ROWS_THAT_COST && affectedRows * COST_OF_MERGING_A_ROW > allRows;
  }

  /** Picking out a group's rows costs nearly as much as adding them up. */
  public static boolean isCheaperToComputeAllGroups(
      long affectedGroups, long allGroups, Map<String, TableVersion> inputs) {
    return rowsOf(inputs) > FEWEST_ROWS_THAT_COST && affectedGroups * 3 > allGroups;
  }

  /** Adding a difference to stored groups takes a few more jobs than computing them. */
  public static boolean isWorthSavingAPass(Map<String, TableVersion> inputs) {
    return rowsOf(inputs) >= FEWEST_ROWS_OF_COSTLY_PASS;
  }

  /** Each change has one task read, compare and write the totals of all groups. */
  public static boolean isWorthKeepingTotals(long allGroups, Map<String, TableVersion> inputs) {
    return isWorthSavingAPass(inputs)
        && allGroups <= MOST_GROUPS_WITH_TOTALS
        && allGroups * FEWEST_ROWS_PER_GROUP_WITH_TOTALS <= rowsOf(inputs);
  }

  /** Finding the affected groups, and picking them out, takes three jobs. */
  public static boolean isCheaperToAdjustAllGroups(long allGroups) {
    return allGroups <= FEWEST_ROWS_THAT_COST;
  }

  private static long rowsOf(Map<String, TableVersion> inputs) {
    return inputs.values().stream().mapToLong(TableVersion::rowCount).sum();
  }

  private static Optional<String> reason(boolean holds, String reason) {
    return holds ? Optional.of(reason) : Optional.empty();
  }
}
