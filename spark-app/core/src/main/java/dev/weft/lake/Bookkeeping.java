package dev.weft.lake;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Place;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * What Weft knows of a table's version. It is kept in the table's properties, so it is committed
 * with the rows and outlives the clean-up of the log.
 *
 * @param version the Delta version that it was committed in; a later one is another program's
 * @param fingerprint for each thing that decides the rows, a hash of it
 * @param key the columns that identify a row, if any do
 * @param inputs what the rows were made from
 * @param position how far the source was read, in its extractor's own form, or a snapshot's
 *     periods; may be empty
 */
public record Bookkeeping(
    String pipeline,
    String attemptId,
    long version,
    Map<String, String> fingerprint,
    Optional<List<String>> key,
    Map<String, Consumed> inputs,
    String position,
    Checked checked) {
  private static final int FORMAT = 1;
  private static final String FORMAT_PROPERTY = "weft.format";
  private static final String PROPERTY = "weft.bookkeeping";
  private static final ObjectMapper JSON = new ObjectMapper();

  Map<String, String> asProperties() {
    ObjectNode json =
        JSON.createObjectNode()
            .put("pipeline", pipeline)
            .put("attempt_id", attemptId)
            .put("version", version)
            .put("position", position);
    new TreeMap<>(fingerprint).forEach(json.putObject("fingerprint")::put);
    key.ifPresent(columns -> columns.forEach(json.putArray("key")::add));
    ObjectNode consumed = json.putObject("inputs");
    new TreeMap<>(inputs)
        .forEach(
            (name, input) ->
                consumed
                    .putObject(name)
                    .put("version", input.version())
                    .put("attempt_id", input.attemptId()));
    if (!checked.equals(Checked.NONE)) {
      ObjectNode checks =
          json.putObject("checks")
              .put("hash", checked.hash())
              .put("quarantine_attempt_id", checked.quarantineAttemptId());
      new TreeMap<>(checked.failing()).forEach(checks.putObject("failing")::put);
    }
    return Map.of(FORMAT_PROPERTY, String.valueOf(FORMAT), PROPERTY, json.toString());
  }

  /** Gives nothing for a table that Weft did not write, or whose properties were overwritten. */
  static Optional<Bookkeeping> in(Map<String, String> properties, Place table) {
    String format = properties.getOrDefault(FORMAT_PROPERTY, String.valueOf(FORMAT));
    if (!format.equals(String.valueOf(FORMAT))) {
      throw new Failure(
          table,
          "is stored in format %s, and this Weft knows format %d.\nUse the newer Weft that wrote it."
              .formatted(format, FORMAT));
    }
    try {
      return Optional.of(JSON.readTree(properties.getOrDefault(PROPERTY, "{}")))
          .filter(json -> json.has("pipeline"))
          .map(Bookkeeping::of);
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }

  private static Bookkeeping of(JsonNode json) {
    return new Bookkeeping(
        json.path("pipeline").asText(),
        json.path("attempt_id").asText(),
        json.path("version").asLong(),
        each(json.path("fingerprint"), JsonNode::asText),
        Optional.ofNullable(json.get("key"))
            .map(key -> key.valueStream().map(JsonNode::asText).toList()),
        each(
            json.path("inputs"),
            input ->
                new Consumed(input.path("version").asLong(), input.path("attempt_id").asText())),
        json.path("position").asText(),
        new Checked(
            json.at("/checks/hash").asText(),
            each(json.at("/checks/failing"), JsonNode::asLong),
            json.at("/checks/quarantine_attempt_id").asText()));
  }

  private static <T> Map<String, T> each(JsonNode object, Function<JsonNode, T> reader) {
    return object
        .propertyStream()
        .collect(toMap(Map.Entry::getKey, property -> reader.apply(property.getValue())));
  }
}
