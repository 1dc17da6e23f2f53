package dev.weft.transform;

import dev.weft.spark.Staging;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** How a derived table's rows follow from the rows of its inputs, which go by table name. */
public sealed interface Derivation
    permits JoinDerivation,
        AggregateDerivation,
        StackedDerivation,
        QueryDerivation,
        TransformDerivation {
  /**
   * Gives the table's rows. May run Spark jobs, to guard joins and to find their hot keys.
   *
   * @param notes hears what the user may want to know, such as which joins were salted
   * @throws Failure if a join would multiply rows
   */
  Dataset<Row> rows(Map<String, Input> inputs, Consumer<String> notes);

  /** Gives just the rows whose {@link #scopeColumns} hold one of these values. */
  Dataset<Row> rows(
      Map<String, Input> inputs, KeySet scope, Staging staging, Consumer<String> notes);

  /** Gives the rows of a scope and maybe others, where picking out just those would cost more. */
  default Dataset<Row> rowsAround(Map<String, Input> inputs, KeySet scope, Consumer<String> notes) {
    return rows(inputs, notes);
  }

  /** The table's rows, laid out for later merges, which may cost one more shuffle. */
  default Dataset<Row> rowsInFileOrder(Map<String, Input> inputs, Consumer<String> notes) {
    return rows(inputs, notes);
  }

  /** Tells which joins a rebuild would salt or broadcast. Reads samples only. */
  void describeJoins(Map<String, Input> inputs, Consumer<String> notes);

  /** The table's columns by which a part of it can be computed alone. */
  List<String> scopeColumns();

  /**
   * The values of {@link #scopeColumns}, old and new, of every row that the changes can affect. Not
   * for a table with a right or full join or a window.
   *
   * @param changes of those inputs that have any
   */
  KeySet affected(Map<String, Input> inputs, Map<String, Change> changes, Staging staging);

  /** Whether {@link #affected} can take changes of this input. */
  default boolean follows(String input) {
    return true;
  }

  /** The derivation that sets the grain. */
  default Derivation last() {
    return this;
  }
}
