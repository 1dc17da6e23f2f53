package dev.weft.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.lake.Bookkeeping;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Table;
import dev.weft.transform.Columns;
import java.io.Serializable;
import java.security.MessageDigest;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A table of the lake as a database holds it: arrays, maps and structs as JSON, and a column by
 * which rows are found again.
 *
 * @param identity the columns whose values make {@link #ID}: the key, or all
 * @param zone in which JSON spells times
 */
record Layout(
    String table,
    StructType columns,
    List<String> identity,
    String zone,
    String description,
    Map<String, String> comments)
    implements Serializable {
  /** A hash, so that NULLs, long texts and the database's collation play no part in a match. */
  static final String ID = Names.RESERVED_PREFIX + "id";

  private static final int BYTES_OF_ID = 16;
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);

  /** A value that the database cannot hold. */
  static final class Unfit extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Unfit(String value) {
      super(value, null, false, false);
    }
  }

  static Layout of(Table table, TableVersion version, ZoneId zone) {
    StructType columns = new StructType();
    for (StructField field : version.schema().fields()) {
      columns =
          columns.add(
              field.name(),
              field.dataType() instanceof AtomicType ? field.dataType() : DataTypes.StringType);
    }
    return new Layout(
        table.name(),
        columns,
        version.bookkeeping().flatMap(Bookkeeping::key).orElse(List.of(columns.fieldNames())),
        zone.getId(),
        version.description().orElse(""),
        Map.copyOf(version.comments()));
  }

  Dataset<Row> flatten(Dataset<Row> rows) {
    return rows.select(
        Arrays.stream(columns.fieldNames())
            .map(
                name ->
                    rows.schema().apply(name).dataType() instanceof AtomicType
                        ? Columns.named(name)
                        : functions.to_json(Columns.named(name), Columns.EXACT_JSON).as(name))
            .toArray(Column[]::new));
  }

  /** Changes with all that decides a row's {@link #ID} and text, besides its values. */
  String signature() {
    return DigestUtils.sha256Hex(table + " " + columns.catalogString() + identity + zone);
  }

  String commentsHash() {
    return DigestUtils.sha256Hex(description + new TreeMap<>(comments));
  }

  Map<String, String> typesIn(Warehouse warehouse) {
    Map<String, String> types = new LinkedHashMap<>();
    Arrays.stream(columns.fields())
        .forEach(field -> types.put(field.name(), warehouse.typeOf(field.dataType())));
    return types;
  }

  /** A value that is not NULL. Bytes are in hexadecimal, and instants in UTC. */
  static String text(InternalRow row, int index, DataType type) {
    if (type instanceof DecimalType decimal) {
      return row.getDecimal(index, decimal.precision(), decimal.scale())
          .toJavaBigDecimal()
          .toPlainString();
    } else if (type instanceof DateType) {
      return LocalDate.ofEpochDay(row.getInt(index)).toString();
    } else if (type instanceof DatetimeType) {
      return TIME.format(DateTimeUtils.microsToLocalDateTime(row.getLong(index)));
    } else if (type instanceof BooleanType) {
      return row.getBoolean(index) ? "1" : "0";
    }
    return type instanceof BinaryType
        ? HexFormat.of().formatHex(row.getBinary(index))
        : row.get(index, type).toString();
  }

  /** In hexadecimal, from the texts of all columns. */
  String idOf(@Nullable String[] texts, int[] positions, MessageDigest digest) {
    for (int position : positions) {
      String text = texts[position];
      // Spark takes the two zeros for one key.
      boolean isZero =
          "-0.0".equals(text) && columns.fields()[position].dataType() instanceof NumericType;
      digest.update(
          (text == null ? "-" : isZero ? "3:0.0" : text.length() + ":" + text).getBytes(UTF_8));
    }
    return HexFormat.of().formatHex(digest.digest(), 0, BYTES_OF_ID);
  }
}
