package dev.weft.transform;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;
import static org.apache.spark.sql.functions.broadcast;

import dev.weft.pipeline.Join;
import dev.weft.spark.SparkDefaults;
import dev.weft.spark.Staging;
import dev.weft.spark.Together;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Applies a table's joins in order. Each is guarded, then broadcast, salted or left plain. */
final class JoinChain {
  private static final double SAMPLE_ROWS = 50_000;
  private static final long SAMPLE_SEED = 1;

  // Looking up some rows of a smaller table takes longer than joining all of it.
  private static final long FEWEST_ROWS_TO_NARROW = 50_000;

  private final Map<String, Input> inputs;
  private final Consumer<String> notes;
  private final Relation from;
  private final Dataset<Row> fromRows;
  private final long fromRowCount;
  private final Map<String, Relation.Side> sides = new HashMap<>();
  private final List<JoinStep> applied = new ArrayList<>();
  private final List<Column> rowIdentity = new ArrayList<>();

  JoinChain(
      Relation from, Relation.Side fromSide, Map<String, Input> inputs, Consumer<String> notes) {
    this.inputs = inputs;
    this.notes = notes;
    this.from = from;
    fromRows = fromSide.rows();
    fromRowCount = fromSide.rowCount();
    rowIdentity.addAll(from.identity(fromRows));
  }

  /** Those of the rows that reach a step which match one of these rows of its table. */
  Dataset<Row> meeting(
      Staging.Staged some, JoinStep step, List<JoinStep> earlierSteps, Staging staging) {
    JoinCondition on = step.condition();
    Dataset<Row> rows = entering(step, earlierSteps);
    if (fromRowCount > FEWEST_ROWS_TO_NARROW && !on.keys().isEmpty()) {
      rows =
          Ranges.of(some.rows().select(Columns.array(on.joinedKeys())), staging)
              .within(rows, Columns.array(on.earlierKeys()));
    }
    return rows.join(KeySet.broadcastIfFew(some), on.whole(), "left_semi");
  }

  /** The joined rows that reach a step, with just the joins that its condition rests on. */
  private Dataset<Row> entering(JoinStep step, List<JoinStep> earlierSteps) {
    Dataset<Row> rows = fromRows;
    for (JoinStep earlier : restsOn(step, earlierSteps)) {
      rows = plainJoin(rows, rowsOf(earlier), isSmall(earlier), earlier, earlier.oneSidedType());
    }
    return rows;
  }

  boolean shuffles(List<JoinStep> steps) {
    return !steps.stream().allMatch(this::isBroadcast);
  }

  /** Tells how each join would be done. Reads samples only. */
  void describe(List<JoinStep> steps) {
    List<String> copied = new ArrayList<>();
    for (JoinStep step : steps) {
      if (!saltingFor(step).isNeeded() && isBroadcast(step)) {
        copied.add(step.relation().alias());
      }
      applied.add(step);
    }
    if (!copied.isEmpty()) {
      notes.accept("broadcast, so that no key can be hot: " + String.join(", ", copied));
    }
  }

  /**
   * With {@code staging}, a large table is first cut down to the rows that the earlier ones ask
   * for.
   */
  Dataset<Row> join(List<JoinStep> steps, Optional<Staging> staging) {
    Dataset<Row> rows = fromRows;
    List<JoinStep> large = new ArrayList<>(steps.stream().filter(this::isWorthNarrowing).toList());
    for (JoinStep step : steps) {
      if (staging.isPresent() && large.contains(step)) {
        List<JoinStep> ready =
            large.stream().filter(later -> applied.containsAll(restsOn(later, steps))).toList();
        narrow(ready, staging.get());
        large.removeAll(ready);
      }
      rows = join(rows, step);
      applied.add(step);
      if (step.definition().extendsKey()) {
        rowIdentity.addAll(step.relation().identity(rows));
      }
    }
    return rows;
  }

  private boolean isWorthNarrowing(JoinStep step) {
    return !step.condition().keys().isEmpty()
        && sideOf(step).rowCount() > Math.max(FEWEST_ROWS_TO_NARROW, 4 * fromRowCount);
  }

  /** These steps rest on none but those that were applied. */
  private void narrow(List<JoinStep> steps, Staging staging) {
    List<Staging.Staged> narrowed =
        Together.get(steps.stream().map(step -> wantedRows(step, staging)).toList());
    for (int index = 0; index < steps.size(); index++) {
      JoinStep step = steps.get(index);
      sides.put(step.relation().alias(), sideOf(step).narrowedTo(narrowed.get(index)));
    }
  }

  private Supplier<Staging.Staged> wantedRows(JoinStep step, Staging staging) {
    JoinCondition on = step.condition();
    Dataset<Row> wanted = entering(step, applied).select(Columns.array(on.earlierKeys()));
    Dataset<Row> all = rowsOf(step);
    return () ->
        staging.keep(KeySet.of(wanted, staging).restrict(all, Columns.array(on.joinedKeys())));
  }

  private Dataset<Row> join(Dataset<Row> earlier, JoinStep step) {
    Dataset<Row> table = rowsOf(step);
    if (step.pick().isEmpty() && !step.definition().many() && !step.matchesOneRowAtMost()) {
      MultiplicationGuard.check(earlier, table, step);
    }
    Salting salting = saltingFor(step);
    if (!salting.isNeeded() && (step.pick().isEmpty() || !step.type().keepsUnmatchedJoinedRows())) {
      return plainJoin(earlier, table, isBroadcast(step), step, step.type());
    }
    // Copies and picks hide which rows of the table nothing matches, so those are found apart.
    Candidates candidates = Candidates.of(earlier, table, step);

    Dataset<Row> matched =
        candidates.withoutOwnColumns(
            salting.join(earlier, rowIdentity, candidates, step.condition(), step.oneSidedType()));
    if (!step.type().keepsUnmatchedJoinedRows()) {
      return matched;
    }
    Dataset<Row> unmatched =
        table.join(
            step.condition().distinctEarlierValues(earlier), step.condition().whole(), "left_anti");
    return matched.unionByName(unmatched, true);
  }

  private static Dataset<Row> plainJoin(
      Dataset<Row> earlier, Dataset<Row> table, boolean copyToAll, JoinStep step, Join.Type type) {
    Candidates candidates = Candidates.of(earlier, table, step);
    Dataset<Row> rows =
        copyToAll && candidates.ownColumns().isEmpty()
            ? broadcast(candidates.rows())
            : candidates.rows();
    return candidates.withoutOwnColumns(earlier.join(rows, candidates.condition(), type.label()));
  }

  private Salting saltingFor(JoinStep step) {
    OptionalInt given = step.definition().salts();
    Salting salting = Salting.NONE;
    if (given.isPresent()) {
      salting = Salting.ofEveryKey(given.getAsInt());
    } else if (!isBroadcast(step) && !step.condition().keys().isEmpty()) {
      salting =
          Salting.fromSample(
              sampleEntering(step),
              step,
              fromRows.sparkSession().sessionState().conf().numShufflePartitions());
    }
    if (salting.isNeeded()) {
      notes.accept(
          "the join with \"%s\" is salted: %s".formatted(step.relation().alias(), salting));
    }
    return salting;
  }

  /**
   * A key that comes from an earlier join is looked up there for the sample alone, with no shuffle.
   */
  private Dataset<Row> sampleEntering(JoinStep step) {
    List<JoinStep> path = restsOn(step, applied);
    Input whole = requireNonNull(inputs.get(from.table()));
    boolean isLarge = fromRowCount == whole.rowCount() && fromRowCount > Input.EXCERPT_ROWS;
    Dataset<Row> pool =
        isLarge
            ? from.excerpt(
                whole,
                Stream.concat(path.stream(), Stream.of(step))
                    .flatMap(join -> join.condition().earlierColumns().stream())
                    .collect(toSet()))
            : fromRows;
    Dataset<Row> rows =
        pool.sample(
            Math.min(1, SAMPLE_ROWS / (isLarge ? Input.EXCERPT_ROWS : Math.max(1, fromRowCount))),
            SAMPLE_SEED);
    for (JoinStep earlier : path) {
      JoinCondition on = earlier.condition();
      Dataset<Row> table =
          sideOf(earlier).rowCount() > FEWEST_ROWS_TO_NARROW
              ? rowsOf(earlier)
                  .join(broadcast(on.distinctEarlierValues(rows)), on.whole(), "left_semi")
              : rowsOf(earlier);
      rows =
          plainJoin(
              rows,
              table,
              isSmall(earlier) || earlier.matchesOneRowAtMost(),
              earlier,
              earlier.oneSidedType());
    }
    return rows;
  }

  /** Those of the earlier steps that a step's condition rests on. */
  private static List<JoinStep> restsOn(JoinStep step, List<JoinStep> earlierSteps) {
    Set<String> needed = new HashSet<>(step.dependsOn());
    for (int index = earlierSteps.size() - 1; index >= 0; index--) {
      if (needed.contains(earlierSteps.get(index).relation().alias())) {
        needed.addAll(earlierSteps.get(index).dependsOn());
      }
    }
    return earlierSteps.stream()
        .filter(earlier -> needed.contains(earlier.relation().alias()))
        .toList();
  }

  private boolean isBroadcast(JoinStep step) {
    return isSmall(step) && !step.type().keepsUnmatchedJoinedRows();
  }

  private boolean isSmall(JoinStep step) {
    SparkSession session = fromRows.sparkSession();
    long limit =
        JavaUtils.byteStringAsBytes(session.conf().get(SparkDefaults.BROADCAST_BYTES, "0"));
    return session.sessionState().conf().autoBroadcastJoinThreshold() >= 0
        && sideOf(step).memoryBytes() <= limit;
  }

  private Dataset<Row> rowsOf(JoinStep step) {
    return sideOf(step).rows();
  }

  private Relation.Side sideOf(JoinStep step) {
    return sides.computeIfAbsent(
        step.relation().alias(),
        alias -> step.relation().side(requireNonNull(inputs.get(step.relation().table()))));
  }
}
