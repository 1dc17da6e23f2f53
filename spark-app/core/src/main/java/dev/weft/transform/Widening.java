package dev.weft.transform;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.ShortType;

/** Finds the type that holds every value of two others. Spark's own would round, or make text. */
public final class Widening {
  private Widening() {}

  /** Gives nothing where any choice would lose something. */
  public static Optional<DataType> of(DataType first, DataType second) {
    if (holds(first, second)) {
      return Optional.of(first);
    } else if (holds(second, first)) {
      return Optional.of(second);
    } else if (holds(DataTypes.DoubleType, first) && holds(DataTypes.DoubleType, second)) {
      return Optional.of(DataTypes.DoubleType);
    }
    return asDecimal(first).flatMap(one -> asDecimal(second).flatMap(other -> both(one, other)));
  }

  /** The same where the type of NULL stands for one that is not known. */
  public static Optional<DataType> ofKnown(DataType first, DataType second) {
    return first.equals(DataTypes.NullType)
        ? Optional.of(second)
        : second.equals(DataTypes.NullType) ? Optional.of(first) : of(first, second);
  }

  private static Optional<DataType> both(DecimalType one, DecimalType other) {
    int scale = Math.max(one.scale(), other.scale());
    int digits = scale + Math.max(one.precision() - one.scale(), other.precision() - other.scale());
    return digits <= DecimalType.MAX_PRECISION()
        ? Optional.of(DataTypes.createDecimalType(digits, scale))
        : Optional.empty();
  }

  private static boolean holds(DataType wide, DataType narrow) {
    if (wide instanceof IntegralType && narrow instanceof IntegralType) {
      return wide.defaultSize() >= narrow.defaultSize();
    } else if (wide instanceof DoubleType
        && (narrow instanceof IntegralType || narrow instanceof FloatType)) {
      return narrow.defaultSize() < Long.BYTES;
    }
    return DataType.equalsIgnoreNullability(wide, narrow)
        || (narrow instanceof DateType
            && List.of(DataTypes.TimestampType, DataTypes.TimestampNTZType).contains(wide));
  }

  private static Optional<DecimalType> asDecimal(DataType type) {
    if (type instanceof IntegralType) {
      int digits =
          type instanceof ByteType
              ? 3
              : type instanceof ShortType ? 5 : type instanceof IntegerType ? 10 : 19;
      return Optional.of(DataTypes.createDecimalType(digits, 0));
    }
    return type instanceof DecimalType decimal ? Optional.of(decimal) : Optional.empty();
  }
}
