package dev.weft.transform;

import static java.util.stream.Collectors.joining;

import dev.weft.api.Calculator;
import dev.weft.pipeline.Failure;
import dev.weft.plugin.Catalogue;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.encoders.ExpressionEncoder;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.trees.CurrentOrigin;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.AbstractFunction1;

/** A {@link Calculator} as a function of Spark SQL. */
public final class CalculatorFunction extends AbstractFunction1<Row, Object>
    implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int LONGEST_ARGUMENTS = 200;

  private final Calculator calculator;
  private final String calledAt;

  private CalculatorFunction(Calculator calculator, String calledAt) {
    this.calculator = calculator;
    this.calledAt = calledAt;
  }

  public static void register(SparkSession session, Calculator calculator) {
    session
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction(
            calculator.name(),
            arguments -> call(calculator, CollectionConverters.asJava(arguments)),
            "java_udf");
  }

  private static Expression call(Calculator calculator, List<Expression> given) {
    List<DataType> types = calculator.argumentTypes();
    if (given.size() < calculator.requiredArguments()
        || given.size() > types.size()
        || IntStream.range(0, given.size())
            .anyMatch(index -> !accepts(types.get(index), given.get(index)))) {
      throw new IllegalArgumentException(
          "%s cannot take (%s).\nCall it as %s, with CAST where a type differs."
              .formatted(
                  calculator.name(),
                  given.stream().map(argument -> argument.dataType().sql()).collect(joining(", ")),
                  Catalogue.signature(calculator)));
    }
    List<Expression> arguments = new ArrayList<>();
    for (DataType type : types) {
      int index = arguments.size();
      arguments.add(
          index < given.size()
              ? new Cast(given.get(index), type.asNullable(), Option.empty())
              : Literal.create(null, type));
    }
    return new ScalaUDF(
        new CalculatorFunction(
            calculator, CurrentOrigin.get().objectName().getOrElse(() -> "the query")),
        calculator.resultType(),
        CollectionConverters.asScala(
                List.<Expression>of(
                    CreateStruct.apply(CollectionConverters.asScala(arguments).toSeq())))
            .toSeq(),
        CollectionConverters.asScala(List.<Option<ExpressionEncoder<?>>>of()).toSeq(),
        Option.empty(),
        Option.apply(calculator.name()),
        true,
        calculator.deterministic());
  }

  // Spark's own coercion would cut 30.7 to 30 in silence.
  private static boolean accepts(DataType wanted, Expression argument) {
    return accepts(wanted, argument.dataType(), argument.foldable());
  }

  private static boolean accepts(DataType wanted, DataType given, boolean constant) {
    if (wanted instanceof ArrayType wantedArray && given instanceof ArrayType givenArray) {
      return accepts(wantedArray.elementType(), givenArray.elementType(), constant);
    }
    return Cast.canUpCast(given, wanted.asNullable())
        || (wanted instanceof IntegralType && given instanceof IntegralType)
        || (wanted instanceof DoubleType && given instanceof NumericType)
        || (wanted instanceof DatetimeType
            && (given instanceof DatetimeType || (given instanceof StringType && constant)));
  }

  /** Spark must see that a call in GROUP BY and the same call in SELECT are one. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CalculatorFunction function
        && function.calculator.name().equals(calculator.name());
  }

  @Override
  public int hashCode() {
    return calculator.name().hashCode();
  }

  @Override
  public @Nullable Object apply(Row arguments) {
    try {
      return calculator.calculate(arguments);
    } catch (Exception | LinkageError | AssertionError e) {
      throw new Failure(
          "%s: %s(%s) failed: %s\n  Keep such values from it with CASE or \"where\", or mend the calculator."
              .formatted(
                  calledAt,
                  calculator.name(),
                  StringUtils.abbreviate(arguments.mkString(", "), LONGEST_ARGUMENTS),
                  ExceptionUtils.getMessage(e)));
    }
  }
}
