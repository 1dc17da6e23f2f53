package dev.weft.plan;

import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.QuarantineTable;
import dev.weft.pipeline.Script;
import dev.weft.pipeline.Table;
import dev.weft.pipeline.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Orders a pipeline's tables so that each comes after its inputs. */
public final class Graph {
  private final Pipeline pipeline;
  private final Problems problems;
  private final Map<String, Table> ordered = new LinkedHashMap<>();
  private final List<String> path = new ArrayList<>();

  private Graph(Pipeline pipeline, Problems problems) {
    this.pipeline = pipeline;
    this.problems = problems;
  }

  /** Notes unknown inputs and cycles, and orders the rest. */
  static List<Table> order(Pipeline pipeline, Problems problems) {
    Graph graph = new Graph(pipeline, problems);
    pipeline.tables().forEach(graph::visit);
    return List.copyOf(graph.ordered.values());
  }

  /** The tables' names and scripts' labels that names stand for; all, if there are no names. */
  public static Set<String> select(Pipeline pipeline, List<String> names, Problems problems) {
    Set<String> selected = new LinkedHashSet<>();
    if (names.isEmpty()) {
      selected.addAll(pipeline.tableNames());
      pipeline.scripts().values().forEach(script -> selected.add(script.label()));
    }
    for (String name : names) {
      List<Table> tables = pipeline.tablesCalled(name);
      List<Script> scripts = pipeline.scriptsCalled(name);
      if (tables.isEmpty() && scripts.isEmpty()) {
        problems.add(Place.argument("--only"), Names.unknown("table", name, pipeline.tableNames()));
      }
      scripts.forEach(script -> selected.add(script.label()));
      for (Table table : tables) {
        Table checked =
            table instanceof QuarantineTable held
                ? pipeline.table(held.of().value()).orElseThrow()
                : table;
        selected.add(checked.name());
        pipeline.quarantineOf(checked).ifPresent(held -> selected.add(held.name()));
      }
    }
    return selected;
  }

  private void visit(Table table) {
    if (ordered.containsKey(table.name())) {
      return;
    }
    path.add(table.name());
    for (Text name : table.inputs()) {
      Optional<Table> input = pipeline.table(name.value());
      if (input.isPresent() && path.contains(input.get().name())) {
        problems.add(
            name.place(),
            "the tables form a cycle: %s.\nMake one of them from other tables."
                .formatted(Names.cycle(path, input.get().name())));
      } else if (input.isPresent()) {
        visit(input.get());
      } else if (!name.value().isEmpty()) {
        problems.add(name.place(), Names.unknown("table", name.value(), pipeline.tableNames()));
      }
    }
    path.remove(path.size() - 1);
    ordered.put(table.name(), table);
  }
}
