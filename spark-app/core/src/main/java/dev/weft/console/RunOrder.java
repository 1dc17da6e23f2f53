package dev.weft.console;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import dev.weft.app.Weft;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.ParameterValues;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Problems;
import dev.weft.plan.Graph;
import dev.weft.run.RunOptions;
import java.io.CharConversionException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;

/** The body of {@code POST /api/runs}. */
record RunOrder(
    Optional<String> pipeline,
    String id,
    Map<String, String> parameters,
    List<String> only,
    boolean full,
    boolean allowShrink) {
  // A decimal parameter keeps every digit.
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(
              DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
              DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);
  private static final List<String> FIELDS =
      List.of("pipeline", "run_id", "parameters", "only", "full", "allow_shrink");

  static RunOrder in(byte[] body) throws IOException {
    JsonNode json;
    try {
      json = JSON.readTree(body);
    } catch (JsonProcessingException | CharConversionException e) {
      throw new Refused(
          400, "The body is no JSON.\nSend one like {\"run_id\": \"close-2026-01\"}.");
    }
    require(json.isObject() || json.isMissingNode(), "The body must be a JSON object.");
    json.fieldNames()
        .forEachRemaining(
            name -> require(FIELDS.contains(name), Names.unknown("field", name, FIELDS)));
    String id =
        field(
                json,
                "run_id",
                value -> value.isValueNode() && value.asText().matches("\\w[\\w.:+@-]{0,249}"),
                "1 to 250 letters, digits and . : + @ - _")
            .map(JsonNode::asText)
            .orElseGet(() -> UUID.randomUUID().toString());
    Map<String, String> parameters = new TreeMap<>();
    field(
            json,
            "parameters",
            value ->
                value.isObject()
                    && value.valueStream().allMatch(item -> item.isValueNode() && !item.isNull()),
            "an object of names and values")
        .ifPresent(
            given -> given.forEachEntry((name, value) -> parameters.put(name, value.asText())));
    return new RunOrder(
        field(json, "pipeline", JsonNode::isTextual, "a name").map(JsonNode::asText),
        id,
        parameters,
        field(
                json,
                "only",
                value -> value.isArray() && value.valueStream().allMatch(JsonNode::isTextual),
                "a list of tables or layers")
            .stream()
            .flatMap(JsonNode::valueStream)
            .map(JsonNode::asText)
            .toList(),
        flag(json, "full"),
        flag(json, "allow_shrink"));
  }

  private static boolean flag(JsonNode json, String name) {
    return field(json, name, JsonNode::isBoolean, "true or false")
        .map(JsonNode::asBoolean)
        .orElse(false);
  }

  private static Optional<JsonNode> field(
      JsonNode json, String name, Predicate<JsonNode> fits, String form) {
    Optional<JsonNode> value = Optional.ofNullable(json.get(name)).filter(given -> !given.isNull());
    require(value.stream().allMatch(fits), "\"%s\" must be %s.".formatted(name, form));
    return value;
  }

  private static void require(boolean holds, String message) {
    if (!holds) {
      throw new Refused(400, message);
    }
  }

  /**
   * Throws the mistakes of the parameters and tables, and gives the parameters as a run records
   * them.
   */
  Map<String, String> check(Pipeline checked) {
    Problems problems = new Problems();
    Map<String, String> bound = ParameterValues.bind(checked, parameters, problems).asText();
    Graph.select(checked, only, problems);
    problems.throwIfAny();
    return bound;
  }

  Weft.Request request(Path file) {
    return new Weft.Request(
        file, parameters, only, new RunOptions(full, allowShrink, false, Optional.of(id)));
  }
}
