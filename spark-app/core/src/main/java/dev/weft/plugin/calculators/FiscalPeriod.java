package dev.weft.plugin.calculators;

import dev.weft.api.Calculator;
import java.time.LocalDate;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * {@code fiscal_period(date, first_month)}: such as "FY2027-P01", in a fiscal year that begins with
 * {@code first_month} and is named after the calendar year in which it ends.
 */
public final class FiscalPeriod implements Calculator {
  private static final long serialVersionUID = 1L;

  @Override
  public String name() {
    return "fiscal_period";
  }

  @Override
  public String description() {
    return "A date's period, such as FY2027-P01, in a year that begins in the given month.";
  }

  @Override
  public List<DataType> argumentTypes() {
    return List.of(DataTypes.DateType, DataTypes.IntegerType);
  }

  @Override
  public DataType resultType() {
    return DataTypes.StringType;
  }

  @Override
  public int version() {
    return 1;
  }

  @Override
  public @Nullable Object calculate(Row arguments) {
    if (arguments.anyNull()) {
      return null;
    }
    int firstMonth = arguments.getInt(1);
    if (firstMonth < 1 || firstMonth > 12) {
      throw new IllegalArgumentException("the first month must be from 1 to 12");
    }
    LocalDate shifted = arguments.getLocalDate(0).plusMonths((13 - firstMonth) % 12);
    int period = shifted.getMonthValue();
    return "FY" + shifted.getYear() + (period < 10 ? "-P0" : "-P") + period;
  }
}
