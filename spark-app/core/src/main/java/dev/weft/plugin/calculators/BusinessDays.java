package dev.weft.plugin.calculators;

import dev.weft.api.Calculator;
import java.time.LocalDate;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * {@code business_days(from, to [, holidays])}: the Mondays to Fridays from {@code from}, which is
 * counted, until {@code to}, which is not. Swapping the dates changes only the sign.
 */
public final class BusinessDays implements Calculator {
  private static final long serialVersionUID = 1L;
  private static final long FIRST_MONDAY = LocalDate.of(1970, 1, 5).toEpochDay();

  @Override
  public String name() {
    return "business_days";
  }

  @Override
  public String description() {
    return "Mondays to Fridays from one date to another, without the holidays.";
  }

  @Override
  public List<DataType> argumentTypes() {
    return List.of(
        DataTypes.DateType, DataTypes.DateType, DataTypes.createArrayType(DataTypes.DateType));
  }

  @Override
  public int requiredArguments() {
    return 2;
  }

  @Override
  public DataType resultType() {
    return DataTypes.IntegerType;
  }

  @Override
  public int version() {
    return 1;
  }

  @Override
  public @Nullable Object calculate(Row arguments) {
    if (arguments.isNullAt(0) || arguments.isNullAt(1)) {
      return null;
    }
    long from = arguments.getLocalDate(0).toEpochDay();
    long to = arguments.getLocalDate(1).toEpochDay();
    long days = weekdaysBefore(to) - weekdaysBefore(from);
    if (!arguments.isNullAt(2)) {
      days -=
          Long.signum(days)
              * weekdayHolidays(arguments.getList(2), Math.min(from, to), Math.max(from, to));
    }
    return Math.toIntExact(days);
  }

  private static long weekdayHolidays(
      List<LocalDate> holidays, long firstInclusive, long lastExclusive) {
    return holidays.stream()
        .filter(Objects::nonNull)
        .mapToLong(LocalDate::toEpochDay)
        .filter(day -> day >= firstInclusive && day < lastExclusive)
        .filter(day -> weekdaysBefore(day + 1) > weekdaysBefore(day))
        .distinct()
        .count();
  }

  private static long weekdaysBefore(long epochDay) {
    long days = epochDay - FIRST_MONDAY;
    return Math.floorDiv(days, 7) * 5 + Math.min(Math.floorMod(days, 7), 5);
  }
}
