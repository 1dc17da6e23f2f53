package dev.weft.files;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.pipeline.Names;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The types of JSON values. Spark's own guess takes either 0.1 for a double, or the text "007" for
 * the number 7.
 */
final class JsonTypes {
  private JsonTypes() {}

  /** What shows no type has that of NULL. */
  static DataType of(JsonNode value) {
    if (value.isArray()) {
      return DataTypes.createArrayType(
          value
              .valueStream()
              .map(JsonTypes::of)
              .reduce(DataTypes.NullType, JsonTypes::holdingBoth));
    } else if (value.isObject()) {
      return struct(
          value
              .propertyStream()
              .map(
                  field ->
                      DataTypes.createStructField(field.getKey(), of(field.getValue()), true)));
    } else if (value.isNumber()) {
      return CellTypes.of(value.decimalValue().stripTrailingZeros());
    }
    return value.isBoolean()
        ? DataTypes.BooleanType
        : value.isNull() ? DataTypes.NullType : DataTypes.StringType;
  }

  /** Values of different kinds are kept as their JSON text. */
  static DataType holdingBoth(DataType first, DataType second) {
    if (first instanceof ArrayType one && second instanceof ArrayType other) {
      return DataTypes.createArrayType(holdingBoth(one.elementType(), other.elementType()));
    } else if (first instanceof StructType one
        && second instanceof StructType other
        && !one.equals(other)) {
      return struct(Stream.concat(Arrays.stream(one.fields()), Arrays.stream(other.fields())));
    }
    return CellTypes.holdingBoth(first, second);
  }

  private static StructType struct(Stream<StructField> fields) {
    Map<String, DataType> types = new TreeMap<>();
    fields.forEach(field -> types.merge(field.name(), field.dataType(), JsonTypes::holdingBoth));
    return new StructType(
        types.entrySet().stream()
            .map(field -> DataTypes.createStructField(field.getKey(), field.getValue(), true))
            .toArray(StructField[]::new));
  }

  /** The type with text wherever the lake could hold nothing. */
  static DataType storable(DataType type) {
    if (type instanceof ArrayType array) {
      return DataTypes.createArrayType(storable(array.elementType()));
    } else if (type instanceof StructType struct && !struct.isEmpty()) {
      boolean plain =
          Arrays.stream(struct.fieldNames()).allMatch(name -> Names.storable(name).equals(name))
              && Arrays.stream(struct.fieldNames()).map(Names::fold).distinct().count()
                  == struct.size();
      return plain
          ? struct(
              Arrays.stream(struct.fields())
                  .map(
                      field ->
                          DataTypes.createStructField(
                              field.name(), storable(field.dataType()), true)))
          : DataTypes.StringType;
    }
    return type instanceof NullType || type instanceof StructType ? DataTypes.StringType : type;
  }
}
