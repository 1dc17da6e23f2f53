package dev.weft.transform;

import static java.util.Objects.requireNonNull;

import dev.weft.spark.Staging;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A table with one row for each group; without groups, one row in all. */
public record AggregateDerivation(
    JoinDerivation detail, List<String> scopeColumns, List<Column> groups, List<Column> kpis)
    implements Derivation {
  @Override
  public Dataset<Row> rows(Map<String, Input> inputs, Consumer<String> notes) {
    return aggregate(detail.values(inputs, notes));
  }

  /**
   * A group is computed from all its rows, which makes min, distinct counts and percentiles right.
   */
  @Override
  public Dataset<Row> rows(
      Map<String, Input> inputs, KeySet scope, Staging staging, Consumer<String> notes) {
    return aggregate(scope.restrict(detail.values(inputs, notes), Columns.array(groups)));
  }

  @Override
  public Dataset<Row> rowsAround(Map<String, Input> inputs, KeySet scope, Consumer<String> notes) {
    return aggregate(scope.restrictRoughly(detail.values(inputs, notes), Columns.array(groups)));
  }

  @Override
  public KeySet affected(Map<String, Input> inputs, Map<String, Change> changes, Staging staging) {
    Relation from = detail.from();
    if (detail.joins().isEmpty()) {
      // The images are all that such a table sees of a row, so no older version is read.
      return groupsOf(
          detail.afterJoins(
              from.flatten(requireNonNull(changes.get(from.table())).net(from.columns()))),
          staging);
    }
    KeySet keys = detail.affected(inputs, changes, staging);
    if (keys.isEmpty()) {
      return keys;
    }
    Map<String, Input> before = new HashMap<>(inputs);
    changes.forEach((table, change) -> before.put(table, change.before().get()));
    return groupsOf(
        detail
            .values(inputs, keys, staging, note -> {})
            .unionByName(detail.values(before, keys, staging, note -> {})),
        staging);
  }

  @Override
  public void describeJoins(Map<String, Input> inputs, Consumer<String> notes) {
    detail.describeJoins(inputs, notes);
  }

  private KeySet groupsOf(Dataset<Row> values, Staging staging) {
    return KeySet.of(values.select(Columns.array(groups)), staging);
  }

  Dataset<Row> aggregate(Dataset<Row> values) {
    if (kpis.isEmpty()) {
      return values.select(Columns.array(groups)).distinct();
    }
    return values
        .groupBy(Columns.array(groups))
        .agg(kpis.get(0), Columns.array(kpis.subList(1, kpis.size())));
  }
}
