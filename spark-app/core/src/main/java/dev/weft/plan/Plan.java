package dev.weft.plan;

import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Problem;
import dev.weft.pipeline.QuarantineTable;
import dev.weft.pipeline.Table;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The tables of a pipeline, ready to run.
 *
 * @param order all tables, inputs first
 * @param selected the names of those that were asked for
 * @param resolved by name, the selected tables that do not rest on an unreachable source
 * @param unreachable by name, why a bronze table's source cannot be reached
 * @param stored by name, the lake's version of the selected tables and their inputs
 */
public record Plan(
    List<Table> order,
    Set<String> selected,
    Map<String, ResolvedTable> resolved,
    Map<String, Problem> unreachable,
    Map<String, TableVersion> stored) {
  public Optional<ResolvedTable> quarantineOf(ResolvedTable table) {
    return Optional.ofNullable(resolved.get(QuarantineTable.nameFor(table.definition())))
        .filter(held -> held.recipe() instanceof ResolvedTable.Hold);
  }

  public Optional<StoredTable> storedTable(ResolvedTable table) {
    return storedVersion(table)
        .map(
            version ->
                new StoredTable(table, version, quarantineOf(table).flatMap(this::storedVersion)));
  }

  public Optional<TableVersion> storedVersion(ResolvedTable table) {
    return Optional.ofNullable(stored.get(table.definition().name()));
  }
}
