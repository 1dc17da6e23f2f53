package dev.weft.observe;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.plan.Lineage;
import dev.weft.plan.Lineage.Edge;
import dev.weft.plan.Lineage.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code lineage} prints: of the whole pipeline, or of one table or column. */
public record LineageReport(Lineage lineage, Optional<Node> subject) {
  /** The values of {@code --format}. */
  public enum Format {
    TEXT,
    JSON,
    MERMAID
  }

  public List<String> lines(Format format) {
    return switch (format) {
      case TEXT -> subject.map(this::text).orElseGet(this::tables);
      case JSON -> List.of(json());
      case MERMAID -> mermaid();
    };
  }

  private String label(Node node) {
    return lineage.resolved(node.table()).definition().label()
        + (node.isRows() ? "" : "." + node.column());
  }

  private String described(Node node) {
    return label(node)
        + lineage.formulaOf(node).map(formula -> " = " + formula).orElse("")
        + lineage
            .originOf(node)
            .map(
                origin ->
                    " (%s: %s%s)"
                        .formatted(
                            origin.get(0),
                            origin.get(1),
                            node.isRows() ? "" : ", " + origin.get(2)))
            .orElse("");
  }

  private List<String> tables() {
    return lineage.tables().stream()
        .map(Node::rowsOf)
        .map(
            table ->
                described(table)
                    + lineage.sourcesOf(table).stream()
                        .filter(Node::isRows)
                        .map(Node::table)
                        .reduce((all, next) -> all + ", " + next)
                        .map(inputs -> " <- " + inputs)
                        .orElse(""))
        .toList();
  }

  private List<String> text(Node node) {
    List<Node> columns = node.isRows() ? lineage.columnsOf(node.table()) : List.of(node);
    List<String> lines = new ArrayList<>(List.of("Values come from:"));
    columns.forEach(column -> tree(column, lineage::sourcesOf, 1, new HashSet<>(), lines));
    Map<Node, List<String>> deciders =
        lineage.behind(node).stream()
            .filter(edge -> edge.to().isRows() && !edge.from().isRows())
            .collect(
                Collectors.groupingBy(
                    Edge::to,
                    LinkedHashMap::new,
                    Collectors.mapping(
                        edge -> edge.from().table() + "." + edge.from().column(),
                        Collectors.toList())));
    section(
        "Rows are joined, filtered or grouped by:",
        deciders.entrySet().stream()
            .map(
                table ->
                    "  in " + label(table.getKey()) + ": " + String.join(", ", table.getValue()))
            .toList(),
        lines);
    List<String> fed = new ArrayList<>();
    columns.stream()
        .filter(column -> lineage.usersOf(column).stream().anyMatch(user -> !user.isRows()))
        .forEach(column -> tree(column, lineage::usersOf, 1, new HashSet<>(), fed));
    section("Feeds:", fed, lines);
    section(
        "Decides which rows these have, and so all their figures:",
        lineage.ahead(node).stream()
            .map(Edge::to)
            .filter(Node::isRows)
            .distinct()
            .map(table -> "  " + label(table))
            .toList(),
        lines);
    return lines.stream().map(line -> line.replaceAll("\\p{Cc}", " ")).toList();
  }

  private static void section(String title, List<String> content, List<String> lines) {
    if (!content.isEmpty()) {
      lines.addAll(List.of("", title));
      lines.addAll(content);
    }
  }

  private void tree(
      Node node, Function<Node, List<Node>> next, int depth, Set<Node> shown, List<String> lines) {
    boolean isNew = shown.add(node);
    lines.add("  ".repeat(depth) + (isNew ? described(node) : label(node) + " (see above)"));
    if (isNew) {
      next.apply(node).stream()
          .filter(other -> !other.isRows())
          .forEach(other -> tree(other, next, depth + 1, shown, lines));
    }
  }

  private List<Edge> edges() {
    return subject
        .map(
            node ->
                Stream.concat(lineage.behind(node).stream(), lineage.ahead(node).stream())
                    .distinct())
        .orElseGet(() -> lineage.all().stream())
        .toList();
  }

  private List<Node> nodesOf(List<Edge> edges) {
    return Stream.concat(
            subject.map(Stream::of).orElseGet(() -> lineage.tables().stream().map(Node::rowsOf)),
            edges.stream().flatMap(edge -> Stream.of(edge.from(), edge.to())))
        .distinct()
        .toList();
  }

  private String json() {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    ArrayNode nodes = json.putArray("nodes");
    for (Node node : nodesOf(edges())) {
      ObjectNode item =
          nodes
              .addObject()
              .put("id", label(node))
              .put("table", node.table())
              .put("column", node.isRows() ? null : node.column());
      lineage.formulaOf(node).ifPresent(formula -> item.put("formula", formula));
      lineage
          .originOf(node)
          .ifPresent(
              origin ->
                  item.putObject("source")
                      .put("name", origin.get(0))
                      .put("table", origin.get(1))
                      .put("column", node.isRows() ? null : origin.get(2)));
    }
    ArrayNode edges = json.putArray("edges");
    edges()
        .forEach(
            edge ->
                edges
                    .addObject()
                    .put("from", label(edge.from()))
                    .put("to", label(edge.to()))
                    .put("kind", edge.to().isRows() ? "rows" : "value"));
    return json.toString();
  }

  /** Only tables, or only values: all edges together cannot be read. */
  private List<String> mermaid() {
    List<Edge> edges =
        subject.isEmpty() || subject.get().isRows()
            ? edges().stream().filter(edge -> edge.from().isRows()).toList()
            : valuesOf(subject.get());
    List<Node> nodes = nodesOf(edges);
    List<String> lines = new ArrayList<>(List.of("flowchart LR"));
    for (Node node : nodes) {
      String text =
          Pattern.compile("[^\\p{L}\\p{N}_.]")
              .matcher(label(node))
              .replaceAll(odd -> "#" + odd.group().codePointAt(0) + ";");
      lines.add("  n%d[\"%s\"]".formatted(nodes.indexOf(node), text));
    }
    edges.forEach(
        edge ->
            lines.add(
                "  n%d %s n%d"
                    .formatted(
                        nodes.indexOf(edge.from()),
                        edge.to().isRows() && !edge.from().isRows() ? "-.->" : "-->",
                        nodes.indexOf(edge.to()))));
    return lines;
  }

  private List<Edge> valuesOf(Node column) {
    return Stream.concat(
            lineage.valuesBehind(column).stream(),
            lineage.ahead(column).stream().filter(edge -> !edge.from().isRows()))
        .toList();
  }
}
