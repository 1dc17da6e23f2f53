package dev.weft.messages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.spark.sql.functions.lit;

import dev.weft.pipeline.Names;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VarcharType;

/** One JSON object in UTF-8. */
record JsonBody(StructType schema) implements BodyFormat {
  private static final String FAILURE = Names.RESERVED_PREFIX + "unreadable";
  private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);

  JsonBody {
    if (schema.existsRecursively(type -> type instanceof CharType || type instanceof VarcharType)) {
      throw new IllegalArgumentException("a text has no length here, and is a STRING.");
    }
  }

  @Override
  public Column fault(Column body) {
    return functions.udf(new JsonFit(schema), DataTypes.StringType).apply(body);
  }

  @Override
  public Column decode(Column body) {
    Column unmarked =
        functions
            .when(
                functions.startswith(body, lit(BYTE_ORDER_MARK)),
                functions.substr(body, lit(BYTE_ORDER_MARK.length + 1)))
            .otherwise(body);
    return functions.from_json(
        unmarked.cast(DataTypes.StringType),
        schema.add(FAILURE, DataTypes.StringType),
        // With the fallback, "20260102" would be a date that many days after 1970.
        Map.of("columnNameOfCorruptRecord", FAILURE, "enableDateTimeParsingFallback", "false"));
  }

  @Override
  public Column hasFailed(Column decoded) {
    return decoded.isNull().or(decoded.getField(FAILURE).isNotNull());
  }
}
