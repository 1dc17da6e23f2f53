package dev.weft.observe;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Place;
import dev.weft.transform.Columns;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The rows of a query, which reach the driver one partition at a time. */
public final class QueryResult {

  private final Dataset<Row> rows;

  public QueryResult(Dataset<Row> rows) {
    this.rows = rows;
  }

  /** A column's name, and whether its values are numbers, free text, or dates and times. */
  public record Heading(String name, boolean isNumber, boolean isText, boolean isTime) {}

  public List<Heading> headings() {
    return Arrays.stream(rows.schema().fields())
        .map(
            field ->
                new Heading(
                    field.name(),
                    field.dataType() instanceof NumericType,
                    field.dataType() instanceof StringType,
                    field.dataType() instanceof DatetimeType))
        .toList();
  }

  public QueryResult first(int count) {
    return new QueryResult(rows.limit(count));
  }

  /** Gives each row's values as text, with null for NULL. Bytes are in hexadecimal. */
  public void forEachAsText(Consumer<List<@Nullable String>> reader) {
    StructField[] fields = rows.schema().fields();
    String[] positions =
        IntStream.range(0, fields.length).mapToObj(index -> "c" + index).toArray(String[]::new);
    Column[] texts =
        IntStream.range(0, fields.length)
            .mapToObj(index -> asText(functions.col(positions[index]), fields[index].dataType()))
            .toArray(Column[]::new);
    rows.toDF(positions)
        .select(texts)
        .toLocalIterator()
        .forEachRemaining(
            row -> reader.accept(IntStream.range(0, row.size()).mapToObj(row::getString).toList()));
  }

  public void forEachAsJson(Consumer<String> reader) {
    Set<String> names = new HashSet<>();
    for (String name : rows.columns()) {
      if (!names.add(name)) {
        throw new Mistake(
            Place.argument("the query"),
            "has two columns named \"%s\", and JSON would lose one.\nRename one with AS."
                .formatted(name));
      }
    }
    rows.select(functions.to_json(functions.struct(functions.col("*")), Columns.EXACT_JSON))
        .toLocalIterator()
        .forEachRemaining(row -> reader.accept(row.getString(0)));
  }

  private static Column asText(Column value, DataType type) {
    if (type instanceof ArrayType || type instanceof MapType || type instanceof StructType) {
      return functions.to_json(value, Columns.EXACT_JSON);
    }
    return type instanceof BinaryType ? functions.hex(value) : value.cast(DataTypes.StringType);
  }
}
