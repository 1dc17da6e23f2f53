package dev.weft.plugin.calculators;

import dev.weft.api.Calculator;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** {@code ageing_bucket(days [, limits])}: "not due", "0-30", "31-60", "61-90" or "91+". */
public final class AgeingBucket implements Calculator {
  private static final long serialVersionUID = 1L;
  private static final List<Integer> USUAL_LIMITS = List.of(30, 60, 90);

  @Override
  public String name() {
    return "ageing_bucket";
  }

  @Override
  public String description() {
    return "A number of days as a range, such as 31-60.";
  }

  @Override
  public List<DataType> argumentTypes() {
    return List.of(DataTypes.IntegerType, DataTypes.createArrayType(DataTypes.IntegerType));
  }

  @Override
  public int requiredArguments() {
    return 1;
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
    if (arguments.isNullAt(0)) {
      return null;
    }
    int days = arguments.getInt(0);
    List<Integer> limits = arguments.isNullAt(1) ? USUAL_LIMITS : arguments.getList(1);
    String bucket = days < 0 ? "not due" : null;
    long first = 0;
    for (Integer last : limits) {
      if (last == null || last < first) {
        throw new IllegalArgumentException("the limits must rise from 0, as in array(30, 60, 90)");
      }
      if (bucket == null && days <= last) {
        bucket = first + "-" + last;
      }
      first = last + 1L;
    }
    return bucket == null ? first + "+" : bucket;
  }
}
