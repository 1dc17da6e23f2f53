package dev.weft.console;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.observe.QueryResult;
import java.util.Collection;
import org.apache.commons.lang3.StringUtils;

/** Short ways to build an answer. */
final class Json {
  private Json() {}

  static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  static ArrayNode texts(Collection<String> texts) {
    ArrayNode array = JsonNodeFactory.instance.arrayNode();
    texts.forEach(array::add);
    return array;
  }

  /** All values are text, since JavaScript's numbers would round them. */
  static ObjectNode rows(QueryResult result, int most, int longestValue) {
    ObjectNode json = object().put("cut", false);
    ArrayNode columns = json.putArray("columns");
    result
        .headings()
        .forEach(
            heading ->
                columns
                    .addObject()
                    .put("name", heading.name())
                    .put("number", heading.isNumber())
                    .put("time", heading.isTime()));
    ArrayNode rows = json.putArray("rows");
    result
        .first(most + 1)
        .forEachAsText(
            row -> {
              if (rows.size() == most) {
                json.put("cut", true);
              } else {
                rows.add(
                    texts(
                        row.stream()
                            .map(value -> StringUtils.abbreviate(value, longestValue))
                            .toList()));
              }
            });
    return json;
  }
}
