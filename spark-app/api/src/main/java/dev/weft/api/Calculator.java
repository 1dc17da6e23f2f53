package dev.weft.api;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A function, written in Java, that any SQL expression of a pipeline can call.
 *
 * <p>An instance is serialized to every task, and may be called from several threads.
 */
public interface Calculator extends Plugin.Configured, Serializable {
  /** The name that SQL calls. It must differ from Spark's functions and other calculators. */
  @Override
  String name();

  /** The types of all arguments, the optional ones last. */
  List<DataType> argumentTypes();

  /** How many arguments a call must give. Those that it leaves out arrive as NULL. */
  default int requiredArguments() {
    return argumentTypes().size();
  }

  /** The type of the result. */
  DataType resultType();

  /** Raise this whenever the result for some arguments changes. */
  int version();

  /** Whether equal arguments always give an equal result. */
  default boolean deterministic() {
    return true;
  }

  /**
   * Computes the result for one row. An exception fails the table that made the call.
   *
   * @param arguments one field for each of {@link #argumentTypes}, any of which may be NULL; dates
   *     and timestamps are {@code java.time} values
   */
  @Nullable Object calculate(Row arguments);
}
