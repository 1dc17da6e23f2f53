package dev.weft.plan;

import static java.util.stream.Collectors.toMap;

import dev.weft.lake.Bookkeeping;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Text;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructType;

/**
 * What is known of a table while the file may still have mistakes, so that the tables after it can
 * be checked too. A column whose definition is wrong has the type of NULL.
 *
 * @param open whether there may be columns that are not known
 * @param origins for each column that is a plain copy of bronze columns, those columns
 */
record Shape(
    StructType schema,
    Optional<List<String>> key,
    boolean open,
    Map<String, List<BronzeColumn>> origins) {
  static final Shape UNKNOWN = new Shape(new StructType(), Optional.empty(), true, Map.of());

  record BronzeColumn(String table, String column) {}

  static Shape of(String table, StructType schema, Optional<List<String>> key) {
    return new Shape(
        schema,
        key,
        false,
        Arrays.stream(schema.fieldNames())
            .collect(toMap(name -> name, name -> List.of(new BronzeColumn(table, name)))));
  }

  static Shape of(String table, TableVersion stored) {
    return of(table, stored.schema(), stored.bookkeeping().flatMap(Bookkeeping::key));
  }

  Shape with(String column, DataType type) {
    return new Shape(schema.add(column, type), key, open, origins);
  }

  /** Whether all its columns and their types are known. */
  boolean isWhole() {
    return !open
        && Arrays.stream(schema.fields()).noneMatch(field -> field.dataType() instanceof NullType);
  }

  DataType typeOf(String column) {
    return schema.apply(column).dataType();
  }

  List<BronzeColumn> originsOf(String column) {
    return origins.getOrDefault(column, List.of());
  }

  /** The columns of these names, which must be fit to compare rows by. */
  List<String> comparable(List<Text> names) {
    return names.stream().map(this::comparable).toList();
  }

  private String comparable(Text name) {
    String column =
        Names.find(name.value(), columns())
            .orElseThrow(
                () ->
                    open
                        ? Mistake.alreadyReported()
                        : new Mistake(
                            name.place(), Names.unknown("column", name.value(), columns())));
    if (typeOf(column) instanceof NullType) {
      throw Mistake.alreadyReported();
    } else if (!RowOrdering.isOrderable(typeOf(column))) {
      throw new Mistake(
          name.place(),
          "\"%s\" holds a map, by which rows cannot be compared.\nName other columns."
              .formatted(column));
    }
    return column;
  }

  List<String> columns() {
    return List.of(schema.fieldNames());
  }
}
