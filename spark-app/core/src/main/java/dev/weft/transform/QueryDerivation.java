package dev.weft.transform;

import static java.util.Objects.requireNonNull;

import dev.weft.spark.Staging;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A table that is any query of its inputs.
 *
 * @param divided for each input of which a group needs only its own rows, the columns that hold the
 *     group
 */
public record QueryDerivation(
    Function<Function<String, Dataset<Row>>, Dataset<Row>> query,
    List<String> scopeColumns,
    Map<String, List<String>> divided)
    implements Derivation {

  @Override
  public Dataset<Row> rows(Map<String, Input> inputs, Consumer<String> notes) {
    return query.apply(table -> requireNonNull(inputs.get(table)).rows());
  }

  @Override
  public Dataset<Row> rows(
      Map<String, Input> inputs, KeySet scope, Staging staging, Consumer<String> notes) {
    return scope.restrict(
        query.apply(
            table -> {
              Dataset<Row> rows = requireNonNull(inputs.get(table)).rows();
              List<String> columns = divided.get(table);
              return columns == null ? rows : scope.restrict(rows, columns);
            }),
        scopeColumns);
  }

  @Override
  public void describeJoins(Map<String, Input> inputs, Consumer<String> notes) {}

  @Override
  public boolean follows(String input) {
    return divided.containsKey(input);
  }

  @Override
  public KeySet affected(Map<String, Input> inputs, Map<String, Change> changes, Staging staging) {
    return KeySet.of(
        changes.entrySet().stream()
            .map(
                change ->
                    change
                        .getValue()
                        .net(List.of(requireNonNull(inputs.get(change.getKey())).rows().columns()))
                        .select(Columns.named(requireNonNull(divided.get(change.getKey())))))
            .reduce(Dataset::union)
            .orElseThrow(),
        staging);
  }
}
