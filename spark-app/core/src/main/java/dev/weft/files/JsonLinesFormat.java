package dev.weft.files;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.weft.api.Extractor;
import dev.weft.pipeline.FileSource;
import dev.weft.pipeline.Names;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * One object on each line, typed by Spark's reader. The lines are checked first, since Spark names
 * no line, replaces bytes that are not text, and takes one of two equal keys.
 */
final class JsonLinesFormat implements FileFormat {
  private static final int MOST_COLUMNS = 2_000;
  private static final ObjectMapper STRICT =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private final FileSource source;
  private final SparkSession session;
  private final FileTasks tasks;
  private final Map<List<InputFile>, StructType> inferred = new HashMap<>();

  JsonLinesFormat(FileSource source, SparkSession session) {
    this.source = source;
    this.session = session;
    tasks = new FileTasks(session, source);
  }

  @Override
  public List<String> columns(List<InputFile> files) {
    FileSource options = source;
    List<String> names =
        tasks.summarise(files, file -> keysIn(file, options)).stream()
            .flatMap(List::stream)
            .distinct()
            .toList();
    if (names.stream().map(Names::fold).distinct().count() < names.size()) {
      throw files
          .get(0)
          .fault(
              "file",
              " or a file after it spells one key in two cases.\nSpell each key in one way.");
    }
    return names;
  }

  private static List<String> keysIn(InputFile file, FileSource source) throws IOException {
    Set<String> keys = new LinkedHashSet<>();
    try (BufferedReader text = file.openText(source.encoding())) {
      long number = 0;
      for (String line = text.readLine(); line != null; line = text.readLine()) {
        number++;
        if (!line.isBlank()) {
          objectIn(file, number, line).fieldNames().forEachRemaining(keys::add);
        }
        if (keys.size() > MOST_COLUMNS) {
          throw file.fault(
              number, "file", "has more than 2,000 different keys.\nMake values of them.");
        }
      }
    }
    if (keys.isEmpty()) {
      throw file.fault("file", " is empty.\nExport it again, or remove it.");
    }
    return List.copyOf(keys);
  }

  private static JsonNode objectIn(InputFile file, long number, String line) {
    String fault = "it is another kind of value";
    try {
      JsonNode value = STRICT.readTree(line);
      if (value.isObject()) {
        return value;
      }
    } catch (JsonProcessingException e) {
      fault = StringUtils.substringBefore(e.getOriginalMessage(), " (start marker");
    }
    throw file.fault(
        number,
        "file",
        "is not a JSON object: %s.\nWrite one whole object on each line.".formatted(fault));
  }

  @Override
  public DataType typeOf(List<InputFile> files, String column, DataType before) {
    StructType schema =
        inferred.computeIfAbsent(
            files,
            some ->
                session
                    .read()
                    .option("prefersDecimal", true)
                    .option("dropFieldIfAllNull", true)
                    .option("mode", "FAILFAST")
                    .json(lines(some).select("line").as(Encoders.STRING()))
                    .schema());
    return Names.find(column, List.of(schema.fieldNames()))
        .map(name -> schema.apply(name).dataType())
        .orElse(DataTypes.NullType);
  }

  private Dataset<Row> lines(List<InputFile> files) {
    FileSource options = source;
    return session.createDataFrame(
        tasks.read(files, file -> linesOf(file, options)),
        StructType.fromDDL("file STRING, line STRING"));
  }

  private static Stream<Row> linesOf(InputFile file, FileSource source) throws IOException {
    BufferedReader text = file.openText(source.encoding());
    return text.lines()
        .onClose(() -> IOUtils.closeQuietly(text))
        .filter(line -> !line.isBlank())
        .map(line -> RowFactory.create(file.name(), line));
  }

  @Override
  public Extractor.Extract read(List<InputFile> files, StructType schema) {
    // Single values are read as text and then cast, so that "types" can make a date of a string.
    StructType parsed = new StructType();
    List<Column> columns = new ArrayList<>();
    for (StructField field : schema.fields()) {
      parsed =
          parsed.add(
              field.name(),
              field.dataType() instanceof AtomicType ? DataTypes.StringType : field.dataType());
      Column value = functions.col("object").getField(field.name());
      boolean isWhole = field.dataType() instanceof IntegralType;
      columns.add(
          field.dataType() instanceof StringType || !(field.dataType() instanceof AtomicType)
              ? value
              : ExactCast.of(
                  functions.nullif(
                      isWhole ? functions.regexp_replace(value, "\\.0+$", "") : value,
                      functions.lit("")),
                  field));
    }
    columns.add(functions.col("file"));
    Column object = functions.from_json(functions.col("line"), parsed, Map.of("mode", "FAILFAST"));
    return () -> lines(files).withColumn("object", object).select(columns.toArray(Column[]::new));
  }
}
