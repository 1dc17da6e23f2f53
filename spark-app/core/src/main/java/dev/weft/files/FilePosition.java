package dev.weft.files;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.pipeline.Names;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * What is committed with a file table's rows, so that an unchanged file need not be opened.
 *
 * @param meaning a hash of the keys by which the files were read
 * @param available all columns of the files
 * @param schema the chosen ones; one that never had a value has the type of NULL
 * @param stamps by name, of each file
 */
record FilePosition(
    String meaning, List<String> available, StructType schema, Map<String, String> stamps) {
  static final FilePosition NONE = new FilePosition("", List.of(), new StructType(), Map.of());

  static FilePosition parse(String position) {
    try {
      JsonNode json = new ObjectMapper().readTree(position);
      return json.has("files")
          ? new FilePosition(
              json.path("meaning").asText(),
              json.path("available").valueStream().map(JsonNode::asText).toList(),
              (StructType) DataType.fromJson(json.path("schema").asText()),
              json.path("files")
                  .propertyStream()
                  .collect(Collectors.toMap(Map.Entry::getKey, file -> file.getValue().asText())))
          : NONE;
    } catch (JsonProcessingException e) {
      return NONE;
    }
  }

  String text() {
    ObjectNode json =
        JsonNodeFactory.instance.objectNode().put("meaning", meaning).put("schema", schema.json());
    available.forEach(json.putArray("available")::add);
    new TreeMap<>(stamps).forEach(json.putObject("files")::put);
    return json.toString();
  }

  List<InputFile> changedAmong(List<InputFile> files) {
    return files.stream().filter(file -> !file.stamp().equals(stamps.get(file.name()))).toList();
  }

  DataType typeOf(String column) {
    return Names.find(column, List.of(schema.fieldNames()))
        .map(name -> schema.apply(name).dataType())
        .orElse(DataTypes.NullType);
  }

  /** The schema in which the files are read. */
  StructType storable() {
    StructType storable = new StructType();
    for (StructField field : schema.fields()) {
      storable =
          storable.add(
              field.name(),
              field.dataType() instanceof NullType ? DataTypes.StringType : field.dataType());
    }
    return storable;
  }
}
