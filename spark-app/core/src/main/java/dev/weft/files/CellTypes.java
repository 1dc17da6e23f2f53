package dev.weft.files;

import dev.weft.pipeline.Names;
import dev.weft.transform.Widening;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.jspecify.annotations.Nullable;

/** The types that the values of cells need, and the values under a type. */
final class CellTypes {
  // As many as a bigint has, so that a column's type depends on its decimal places alone.
  private static final int WHOLE_DIGITS = 19;

  private CellTypes() {}

  /** Takes what {@link Spellings} has read. */
  static DataType of(Object value) {
    if (!(value instanceof BigDecimal number)) {
      return value instanceof LocalDate
          ? DataTypes.DateType
          : value instanceof Instant ? DataTypes.TimestampType : DataTypes.TimestampNTZType;
    }
    int scale = Math.max(0, number.scale());
    int whole = number.precision() - number.scale();
    int digits = scale + Math.max(whole, WHOLE_DIGITS);
    if (scale == 0 && whole < WHOLE_DIGITS) {
      return DataTypes.LongType;
    }
    return digits <= DecimalType.MAX_PRECISION()
        ? DataTypes.createDecimalType(digits, scale)
        : DataTypes.DoubleType;
  }

  static DataType holdingBoth(DataType first, DataType second) {
    if (first.equals(second) || first instanceof NullType || second instanceof NullType) {
      return first instanceof NullType ? second : first;
    } else if (first instanceof NumericType && second instanceof NumericType) {
      return Widening.of(first, second).orElse(DataTypes.DoubleType);
    } else if (first instanceof DatetimeType && second instanceof DatetimeType) {
      return Widening.of(first, second).orElse(DataTypes.TimestampType);
    }
    return DataTypes.StringType;
  }

  static @Nullable Boolean truthOf(String text) {
    return switch (Names.fold(text)) {
      case "true", "yes", "y", "1" -> true;
      case "false", "no", "n", "0" -> false;
      default -> null;
    };
  }

  /** Gives null if something would be lost. */
  static @Nullable Object as(DataType type, Object value, ZoneId timezone) {
    if (value instanceof BigDecimal number) {
      try {
        return numberAs(type, number);
      } catch (ArithmeticException e) {
        return null;
      }
    } else if (type instanceof DateType) {
      return value instanceof LocalDate ? value : null;
    } else if (value instanceof Instant moment) {
      return type instanceof TimestampNTZType ? LocalDateTime.ofInstant(moment, timezone) : moment;
    }
    LocalDateTime local =
        value instanceof LocalDate day ? day.atStartOfDay() : (LocalDateTime) value;
    return type instanceof TimestampNTZType ? local : local.atZone(timezone).toInstant();
  }

  private static @Nullable Object numberAs(DataType type, BigDecimal number) {
    if (type instanceof DecimalType decimal) {
      BigDecimal scaled = number.setScale(decimal.scale(), RoundingMode.UNNECESSARY);
      return scaled.precision() <= decimal.precision() ? scaled : null;
    } else if (type instanceof LongType) {
      return number.longValueExact();
    } else if (type instanceof IntegerType) {
      return number.intValueExact();
    } else if (type instanceof ShortType) {
      return number.shortValueExact();
    } else if (type instanceof ByteType) {
      return number.byteValueExact();
    } else if (type instanceof FloatType) {
      return Float.isFinite(number.floatValue()) ? number.floatValue() : null;
    }
    return Double.isFinite(number.doubleValue()) ? number.doubleValue() : null;
  }
}
