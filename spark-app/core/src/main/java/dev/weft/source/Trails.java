package dev.weft.source;

import dev.weft.api.connector.LogReader;
import dev.weft.pipeline.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Hands each entry of the log to the trails of the tables that it concerns. */
final class Trails implements Consumer<LogReader.Entry> {
  private final Map<TableName, List<Trail>> byTable = new HashMap<>();
  private final Set<Trail> pending = new HashSet<>();
  private long entries;

  Trail add(TableName table, Trail trail) {
    byTable.computeIfAbsent(table, name -> new ArrayList<>()).add(trail);
    return trail;
  }

  long entries() {
    return entries;
  }

  @Override
  public void accept(LogReader.Entry entry) {
    entries++;
    if (entry instanceof LogReader.Touched row) {
      for (Trail trail :
          byTable.getOrDefault(new TableName(row.schema(), row.table()), List.of())) {
        trail.touch(row.key());
        pending.add(trail);
      }
    } else if (entry instanceof LogReader.Altered statement) {
      byTable.forEach(
          (table, trails) -> {
            if (Names.fold(statement.sql()).replace("``", "`").contains(Names.fold(table.name()))) {
              trails.forEach(trail -> trail.loseSight("a statement may have altered it"));
              pending.addAll(trails);
            }
          });
    } else if (entry instanceof LogReader.Passed passed) {
      pending.forEach(trail -> trail.pass(passed.position()));
      pending.clear();
    }
  }
}
