package dev.weft.transform;

import static org.apache.spark.sql.functions.lit;

import dev.weft.spark.Staging;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;

/**
 * How an input differs from the version that was last consumed. A row may be on both sides.
 *
 * @param before the input at that version, which is read only if it is needed
 */
public record Change(Dataset<Row> removed, Dataset<Row> added, Supplier<Input> before) {
  private static final String SIGN = "_weft_sign";
  private static final String COPY = "_weft_copy";

  /** The old and new images, in these columns, that do not cancel out. */
  public Dataset<Row> net(List<String> columns) {
    return signed(removed, added, columns).select(Columns.named(columns));
  }

  /** The rows that went and those that came, each as often as it did. */
  record Net(Dataset<Row> removed, Dataset<Row> added) {
    static Net of(Dataset<Row> removed, Dataset<Row> added, Staging staging) {
      List<String> columns = List.of(added.columns());
      Dataset<Row> signed = staging.keep(signed(removed, added, columns)).rows();
      Column sign = Columns.named(SIGN);
      Dataset<Row> copies =
          signed.withColumn(
              COPY, functions.explode(functions.sequence(lit(1L), functions.abs(sign))));
      return new Net(
          copies.where(sign.lt(0)).select(Columns.named(columns)),
          copies.where(sign.gt(0)).select(Columns.named(columns)));
    }
  }

  private static Dataset<Row> signed(
      Dataset<Row> removed, Dataset<Row> added, List<String> columns) {
    Column[] used = Columns.named(columns);
    Dataset<Row> signed =
        removed
            .select(used)
            .withColumn(SIGN, lit(-1L))
            .union(added.select(used).withColumn(SIGN, lit(1L)));
    List<Column> groups = new ArrayList<>();
    List<Column> values = new ArrayList<>();
    for (String name : columns) {
      DataType type = signed.schema().apply(name).dataType();
      if (Columns.comparesExactly(type)) {
        groups.add(Columns.named(name));
      } else {
        groups.add(Columns.exact(Columns.named(name), type).as("_weft_exact_" + groups.size()));
        values.add(functions.first(Columns.named(name)).as(name));
      }
    }
    return signed
        .groupBy(Columns.array(groups))
        .agg(functions.sum(SIGN).as(SIGN), Columns.array(values))
        .where(Columns.named(SIGN).notEqual(0));
  }
}
