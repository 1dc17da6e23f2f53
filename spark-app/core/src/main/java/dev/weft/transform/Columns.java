package dev.weft.transform;

import static java.util.stream.Collectors.joining;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.xxhash64;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.StringType;

/** Spark columns from exact names and from parsed expressions. */
public final class Columns {
  /** Options with which JSON loses neither NULLs nor microseconds. */
  public static final Map<String, String> EXACT_JSON =
      Map.of(
          "ignoreNullFields",
          "false",
          "timestampFormat",
          "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
          "timestampNTZFormat",
          "yyyy-MM-dd'T'HH:mm:ss.SSSSSS");

  private Columns() {}

  /** The column of exactly this name, whatever dots or backticks it holds. */
  public static Column named(String name) {
    return functions.col("`" + name.replace("`", "``") + "`");
  }

  public static Column of(Expression expression) {
    return ExpressionUtils.column(expression);
  }

  /** A window would take a wrapped {@link SortOrder} for a value to sort by. */
  public static Column ordering(SortOrder order) {
    Column value = of(order.child());
    boolean nullsFirst = order.nullOrdering().equals(NullsFirst$.MODULE$);
    if (order.isAscending()) {
      return nullsFirst ? value.asc_nulls_first() : value.asc_nulls_last();
    }
    return nullsFirst ? value.desc_nulls_first() : value.desc_nulls_last();
  }

  public static Literal literal(Object value) {
    return org.apache.spark.sql.catalyst.expressions.Literal$.MODULE$.apply(value);
  }

  /** Shows a row's first values under these names, as in {@code id = 7, line = NULL}. */
  public static String describe(List<String> names, Row row) {
    return IntStream.range(0, names.size())
        .mapToObj(
            index ->
                names.get(index)
                    + " = "
                    + (row.get(index) instanceof byte[] bytes
                        ? HexFormat.of().formatHex(bytes)
                        : Objects.toString(row.get(index), "NULL")))
        .collect(joining(", "));
  }

  public static Column[] named(List<String> names) {
    return names.stream().map(Columns::named).toArray(Column[]::new);
  }

  static Column[] array(List<Column> columns) {
    return columns.toArray(Column[]::new);
  }

  static Column allOf(Stream<Column> conditions) {
    // Balanced, since a chain of a thousand columns would overflow the stack.
    List<Column> all = conditions.toList();
    int half = all.size() / 2;
    return all.isEmpty()
        ? lit(true)
        : half == 0
            ? all.get(0)
            : allOf(all.stream().limit(half)).and(allOf(all.stream().skip(half)));
  }

  static Column hash(List<Column> columns) {
    return columns.isEmpty() ? lit(0L) : xxhash64(array(columns));
  }

  /** Spark takes -0.0 for 0.0, may take "a" for "A" by a collation, and cannot compare maps. */
  static boolean comparesExactly(DataType type) {
    return type instanceof StringType text
        ? text.isUTF8BinaryCollation()
        : type instanceof AtomicType && !(type instanceof FloatType || type instanceof DoubleType);
  }

  /** A form of the value that is equal to another only if nothing differs. */
  static Column exact(Column value, DataType type) {
    if (comparesExactly(type)) {
      return value;
    }
    return type instanceof AtomicType
        ? value.cast(DataTypes.StringType)
        : functions.to_json(value, EXACT_JSON);
  }
}
