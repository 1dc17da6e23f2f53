package dev.weft.transform;

import static java.util.Objects.requireNonNull;

import dev.weft.spark.Staging;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A table that a plugin makes of one input.
 *
 * @param scopeColumns the input's key, if the plugin keeps it and works row by row
 */
public record TransformDerivation(
    String input, UnaryOperator<Dataset<Row>> transform, List<String> scopeColumns)
    implements Derivation {

  @Override
  public Dataset<Row> rows(Map<String, Input> inputs, Consumer<String> notes) {
    return transform.apply(requireNonNull(inputs.get(input)).rows());
  }

  @Override
  public Dataset<Row> rows(
      Map<String, Input> inputs, KeySet scope, Staging staging, Consumer<String> notes) {
    return transform.apply(scope.restrict(requireNonNull(inputs.get(input)).rows(), scopeColumns));
  }

  @Override
  public void describeJoins(Map<String, Input> inputs, Consumer<String> notes) {}

  @Override
  public KeySet affected(Map<String, Input> inputs, Map<String, Change> changes, Staging staging) {
    List<String> columns = List.of(requireNonNull(inputs.get(input)).rows().columns());
    Dataset<Row> images = staging.keep(requireNonNull(changes.get(input)).net(columns)).rows();
    KeySet keys = KeySet.of(images.select(Columns.named(scopeColumns)), staging);
    if (!keys.exclude(transform.apply(images), scopeColumns).isEmpty()) {
      throw new IllegalStateException(
          "the transformer claims to work row by row, and changed a row's key (%s)"
              .formatted(String.join(", ", scopeColumns)));
    }
    return keys;
  }
}
