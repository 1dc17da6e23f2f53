package dev.weft.plan;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problems;
import dev.weft.transform.Columns;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The columns of a derived table, checked against what the lake can hold. */
final class Outputs {
  private static final Set<DataType> PLAIN_TYPES =
      Set.of(
          DataTypes.StringType,
          DataTypes.BooleanType,
          DataTypes.BinaryType,
          DataTypes.DateType,
          DataTypes.TimestampType,
          DataTypes.TimestampNTZType);

  private final Problems problems;
  private final List<Output> all = new ArrayList<>();

  Outputs(Problems problems) {
    this.problems = problems;
  }

  /** One column. Its origin is the input's column, if it is a plain copy of one. */
  record Output(String name, Expression bound, DataType type, Optional<Inputs.InputColumn> origin) {
    Column column() {
      return Columns.of(bound).as(name);
    }
  }

  /** Adds a column that the user named. One with a mistake is kept with the type of NULL. */
  void add(String name, Place place, Supplier<Output> resolver) {
    Optional<Output> output = problems.attempt(() -> storable(resolver.get(), place));
    boolean carried =
        output.flatMap(Output::origin).filter(origin -> origin.name().equals(name)).isPresent();
    if (name.isEmpty()
        || !Names.storable(name).equals(name)
        || (Names.isReserved(name) && !carried)) {
      problems.add(
          place,
          "a column cannot be named \"%s\" in the lake.\nUse letters, digits and _, and do not begin with %s."
              .formatted(name, Names.RESERVED_PREFIX));
    }
    add(
        output.orElse(
            new Output(name, Literal.TrueLiteral(), DataTypes.NullType, Optional.empty())),
        place);
  }

  void add(Output output, Place place) {
    if (all.stream().anyMatch(other -> other.name().equalsIgnoreCase(output.name()))) {
      problems.add(
          place,
          "two columns are named \"%s\".\nGive one, or its table, another name."
              .formatted(output.name()));
    } else {
      all.add(output);
    }
  }

  List<Output> all() {
    return all;
  }

  Shape shape(Optional<List<String>> key, boolean open) {
    Map<String, List<Shape.BronzeColumn>> origins = new HashMap<>();
    all.forEach(
        output ->
            output
                .origin()
                .map(Inputs.InputColumn::origins)
                .ifPresent(origin -> origins.put(output.name(), origin)));
    StructField[] fields =
        all.stream()
            .map(
                output ->
                    DataTypes.createStructField(output.name(), output.type().asNullable(), true))
            .toArray(StructField[]::new);
    return new Shape(new StructType(fields), key, open, origins);
  }

  private static Output storable(Output output, Place place) {
    if (output.origin().isEmpty() && !isStorable(output.type())) {
      String remedy =
          output.type() instanceof AnsiIntervalType
              ? "Make it a number, as with datediff() or timestampdiff()."
              : "CAST it to another type.";
      throw new Mistake(
          place,
          "\"%s\" has the type %s, which the lake cannot hold.\n%s"
              .formatted(output.name(), output.type().simpleString(), remedy));
    }
    return output;
  }

  private static boolean isStorable(DataType type) {
    if (type instanceof ArrayType array) {
      return isStorable(array.elementType());
    } else if (type instanceof MapType map) {
      return isStorable(map.keyType()) && isStorable(map.valueType());
    } else if (type instanceof StructType struct) {
      return Arrays.stream(struct.fields()).allMatch(field -> isStorable(field.dataType()));
    }
    return type instanceof NumericType || PLAIN_TYPES.contains(type);
  }
}
