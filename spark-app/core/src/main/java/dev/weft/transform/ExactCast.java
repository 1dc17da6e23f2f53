package dev.weft.transform;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StructField;

/** Gives a column that Spark has read the type that the table has, and fails rather than round. */
public final class ExactCast {
  private ExactCast() {}

  public static Column of(Column value, StructField field) {
    DataType type = field.dataType();
    Column cast = value.cast(type);
    if (type instanceof IntegralType || type instanceof DecimalType) {
      Column message =
          functions.concat(
              functions.lit("\"%s\" holds ".formatted(field.name())),
              value.cast(DataTypes.StringType),
              functions.lit(
                  ", which does not fit %s. Choose a wider type under \"types\"."
                      .formatted(type.simpleString())));
      cast =
          functions
              .when(
                  cast.cast(DataTypes.DoubleType).notEqual(value.cast(DataTypes.DoubleType)),
                  functions.raise_error(message))
              .otherwise(cast);
    }
    return cast.as(field.name());
  }
}
