package dev.weft.files;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.weft.api.Extractor;
import dev.weft.pipeline.FileSource;
import dev.weft.pipeline.Names;
import dev.weft.transform.ExactCast;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * One object on each line, decoded by Spark. The lines are checked first, since Spark names no
 * line, replaces bytes that are not text, and takes one of two equal keys.
 */
final class JsonLinesFormat implements FileFormat {
  private static final int MOST_COLUMNS = 2_000;
  private static final String ONE_ON_EACH_LINE = "Write one whole object on each line";
  private static final ObjectMapper STRICT =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .build();

  private final FileSource source;
  private final SparkSession session;
  private final FileTasks tasks;
  private final Map<List<InputFile>, List<Map<String, Seen>>> profiles = new HashMap<>();

  /** One key in one file. {@code clash} is the first row where it is of another kind, or 0. */
  private record Seen(String key, DataType type, long clash) implements Serializable {
    Seen and(Seen later, long row) {
      return new Seen(
          key,
          JsonTypes.holdingBoth(type, later.type),
          clash == 0 && differ(type, later.type) ? row : clash);
    }
  }

  JsonLinesFormat(FileSource source, SparkSession session) {
    this.source = source;
    this.session = session;
    tasks = new FileTasks(session, source);
  }

  private static boolean differ(DataType first, DataType second) {
    return !(first instanceof NullType || second instanceof NullType)
        && !first.getClass().equals(second.getClass())
        && !(first instanceof NumericType && second instanceof NumericType);
  }

  private List<Map<String, Seen>> profilesOf(List<InputFile> files) {
    FileSource options = source;
    return profiles.computeIfAbsent(
        files, some -> tasks.summarise(some, file -> profile(file, options)));
  }

  /** By folded key. */
  private static Map<String, Seen> profile(InputFile file, FileSource source) throws IOException {
    Map<String, Seen> keys = new LinkedHashMap<>();
    try (BufferedReader text = file.openText(source.encoding())) {
      long number = 0;
      for (String line = text.readLine(); line != null; line = text.readLine()) {
        long row = ++number;
        objectIn(file, row, line)
            .forEachEntry(
                (key, value) ->
                    keys.merge(
                        Names.fold(key),
                        new Seen(key, JsonTypes.of(value), 0),
                        (earlier, later) -> earlier.and(later, row)));
        if (keys.size() > MOST_COLUMNS) {
          throw file.fault(
              row, "file", "has more than 2,000 different keys.\nMake values of them.");
        }
      }
    }
    if (keys.isEmpty()) {
      throw file.fault("file", " is empty.\nExport it again, or remove it.");
    }
    return keys;
  }

  private static JsonNode objectIn(InputFile file, long row, String line) {
    if (line.stripLeading().startsWith("[")) {
      throw noObject(file, row, "it begins an array", ONE_ON_EACH_LINE + ", as jq -c '.[]' does");
    }
    JsonNode value;
    try {
      value = STRICT.readTree(line.isBlank() ? "{}" : line);
    } catch (JsonProcessingException e) {
      String fault = JsonMessages.brief(e);
      throw noObject(
          file,
          row,
          fault,
          fault.startsWith("Non-standard token")
              ? "Write null for a missing number"
              : ONE_ON_EACH_LINE);
    }
    if (!value.isObject()) {
      throw noObject(file, row, "it is another kind of value", ONE_ON_EACH_LINE);
    } else if (value.propertyStream().map(field -> Names.fold(field.getKey())).distinct().count()
        != value.size()) {
      throw noObject(file, row, "two of its keys differ in case alone", ONE_ON_EACH_LINE);
    }
    return value;
  }

  private static RuntimeException noObject(InputFile file, long row, String fault, String remedy) {
    return file.fault(row, "file", "is not a JSON object: %s.\n%s.".formatted(fault, remedy));
  }

  @Override
  public List<String> columns(List<InputFile> files) {
    return profilesOf(files).stream()
        .flatMap(keys -> keys.values().stream())
        .map(Seen::key)
        .distinct()
        .toList();
  }

  @Override
  public DataType typeOf(List<InputFile> files, String column, DataType before) {
    Seen all = new Seen(column, DataTypes.NullType, 0);
    for (int index = 0; index < files.size(); index++) {
      Seen own = profilesOf(files).get(index).get(Names.fold(column));
      all = own == null ? all : all.and(own, 1);
      if (own != null && own.clash() + all.clash() > 0) {
        throw files
            .get(index)
            .fault(
                "types",
                "%s \"%s\" holds another kind of value than before.\nCorrect it, or set its type, as with types { \"%2$s\" = string }."
                    .formatted(own.clash() > 0 ? ", row " + own.clash() + ":" : ":", column));
      }
    }
    return all.type() instanceof NullType ? all.type() : JsonTypes.storable(all.type());
  }

  @Override
  public Extractor.Extract read(List<InputFile> files, StructType schema) {
    StructType parsed = new StructType();
    List<Column> columns = new ArrayList<>();
    for (StructField field : schema.fields()) {
      boolean isSingle = field.dataType() instanceof AtomicType;
      DataType read = isSingle ? DataTypes.StringType : withDecimalsAsText(field.dataType());
      parsed = parsed.add(Names.fold(field.name()), read);
      Column value = functions.col("object").getField(Names.fold(field.name()));
      columns.add(
          ExactCast.of(
              isSingle && !(field.dataType() instanceof StringType)
                  ? functions.nullif(value, functions.lit(""))
                  : value,
              read,
              field));
    }
    columns.add(functions.col("file"));
    Column object = functions.from_json(functions.col("line"), parsed, Map.of("mode", "FAILFAST"));
    FileSource options = source;
    StructType wanted = parsed;
    return () ->
        session
            .createDataFrame(
                tasks.read(files, file -> linesOf(file, options, wanted)),
                StructType.fromDDL("file STRING, line STRING"))
            .withColumn("object", object)
            .select(columns.toArray(Column[]::new));
  }

  /** Spark's parser would round them. */
  private static DataType withDecimalsAsText(DataType type) {
    return type.transformRecursively(
        scala.Function.unlift(
            part -> scala.Option.apply(part instanceof DecimalType ? DataTypes.StringType : null)));
  }

  private static Stream<Row> linesOf(InputFile file, FileSource source, StructType wanted)
      throws IOException {
    BufferedReader text = file.openText(source.encoding());
    return text.lines()
        .onClose(() -> IOUtils.closeQuietly(text))
        .filter(line -> !line.isBlank())
        .map(line -> RowFactory.create(file.name(), forSpark(line, wanted)));
  }

  /** Spark matches keys by their case. */
  private static String forSpark(String line, StructType wanted) {
    try {
      ObjectNode folded = STRICT.createObjectNode();
      STRICT.readTree(line).forEachEntry((key, value) -> folded.set(Names.fold(key), value));
      return STRICT.writeValueAsString(withTexts(folded, wanted));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Spells all that is to be read as text, since Spark would pass its numbers through a double. */
  private static JsonNode withTexts(JsonNode value, DataType type) throws JsonProcessingException {
    if (type instanceof StringType && value.isNumber()) {
      return TextNode.valueOf(value.decimalValue().stripTrailingZeros().toPlainString());
    } else if (type instanceof StringType && value.isContainerNode()) {
      return TextNode.valueOf(STRICT.writeValueAsString(value));
    } else if (type instanceof StructType struct && value instanceof ObjectNode object) {
      for (StructField field : struct.fields()) {
        if (object.has(field.name())) {
          object.set(field.name(), withTexts(object.get(field.name()), field.dataType()));
        }
      }
    } else if (type instanceof ArrayType array && value instanceof ArrayNode items) {
      for (int index = 0; index < items.size(); index++) {
        items.set(index, withTexts(items.get(index), array.elementType()));
      }
    }
    return value;
  }
}
