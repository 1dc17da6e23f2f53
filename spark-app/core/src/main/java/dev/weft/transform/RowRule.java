package dev.weft.transform;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.lit;

import dev.weft.pipeline.Names;
import dev.weft.spark.Staging;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** What a check asks, in terms of a table's own columns. */
public sealed interface RowRule {
  /** The columns that show why a row fails. */
  List<String> columns();

  /**
   * The rows, with a further column that is true in those that fail.
   *
   * @param all the rows among which they stand, themselves included
   */
  Dataset<Row> flag(Dataset<Row> rows, Dataset<Row> all, Surroundings around, String flag);

  /** The rows that did not change and can have a new verdict, given old and new images. */
  Region reach(Dataset<Row> images, Surroundings around);

  /**
   * What a rule may look at besides its table.
   *
   * @param tables those that are referred to
   * @param changes of those among them that have any
   * @param anew whether no earlier verdict can be trusted
   */
  record Surroundings(
      Map<String, Input> tables, Map<String, Change> changes, boolean anew, Staging staging) {}

  /** A condition on one row. */
  record Condition(Column condition, List<String> columns) implements RowRule {
    @Override
    public Dataset<Row> flag(
        Dataset<Row> rows, Dataset<Row> all, Surroundings around, String flag) {
      return rows.withColumn(flag, functions.not(functions.coalesce(condition, lit(false))));
    }

    @Override
    public Region reach(Dataset<Row> images, Surroundings around) {
      return Region.NONE;
    }
  }

  /** All rows that share their values fail, since none of them is known to be the right one. */
  record Unique(List<String> columns) implements RowRule {
    private static final String ROWS = Names.RESERVED_PREFIX + "rows";

    @Override
    public Dataset<Row> flag(
        Dataset<Row> rows, Dataset<Row> all, Surroundings around, String flag) {
      Dataset<Row> rivals = rows.equals(all) ? all : reach(rows, around).inside(all);
      Dataset<Row> shared =
          known(rivals, columns)
              .groupBy(Columns.named(columns))
              .agg(functions.count(lit(1)).as(ROWS))
              .where(Columns.named(ROWS).gt(1))
              .drop(ROWS);
      return KeySet.of(shared, around.staging()).flag(rows, columns, flag);
    }

    @Override
    public Region reach(Dataset<Row> images, Surroundings around) {
      return Region.of(KeySet.of(known(images, columns), around.staging()), columns);
    }
  }

  /** A foreign key. */
  record Reference(List<String> columns, String table, List<String> to) implements RowRule {
    @Override
    public Dataset<Row> flag(
        Dataset<Row> rows, Dataset<Row> all, Surroundings around, String flag) {
      Relation other = new Relation(table, Names.RESERVED_PREFIX + "to", to, Optional.empty());
      Column matches =
          Columns.allOf(
              IntStream.range(0, to.size())
                  .mapToObj(
                      index ->
                          Columns.named(columns.get(index))
                              .equalTo(
                                  Columns.named(Relation.flatName(other.alias(), to.get(index))))));
      Dataset<Row> dangling =
          known(rows, columns)
              .distinct()
              .join(
                  other.flatten(requireNonNull(around.tables().get(table)).rows()),
                  matches,
                  "left_anti");
      return KeySet.of(dangling, around.staging()).flag(rows, columns, flag);
    }

    @Override
    public Region reach(Dataset<Row> images, Surroundings around) {
      Change change = around.changes().get(table);
      return change == null
          ? Region.NONE
          : Region.of(KeySet.of(known(change.net(to), to), around.staging()), columns);
    }
  }

  /** The values of these columns, where none is NULL. */
  private static Dataset<Row> known(Dataset<Row> rows, List<String> columns) {
    return rows.select(Columns.named(columns))
        .where(Columns.allOf(columns.stream().map(name -> Columns.named(name).isNotNull())));
  }
}
