package dev.weft.pipeline;

import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The parsed file.
 *
 * @param files the file and those that it includes
 * @param lake an absolute path or a Hadoop URI
 * @param tablesByName by folded name, in the file's order within each layer
 */
public record Pipeline(
    Path file,
    List<Path> files,
    Text name,
    Text lake,
    ZoneId timezone,
    Optional<TimeLimit> timeout,
    Duration leaseTimeout,
    Optional<Schedule> schedule,
    Monitor monitor,
    Optional<CatalogEntries> catalog,
    Map<String, Source> sources,
    Map<String, Table> tablesByName,
    Map<String, Script> scripts,
    Map<String, Given> plugins,
    Map<String, Kpi> kpis,
    Map<String, Parameter> parameters,
    Map<String, Text> spark,
    Secrets secrets) {
  public List<Table> tables() {
    return List.copyOf(tablesByName.values());
  }

  public Optional<Table> table(String tableName) {
    return Optional.ofNullable(tablesByName.get(Names.fold(tableName)));
  }

  /** The same pipeline, with each table as a function gives it. */
  public Pipeline withTables(UnaryOperator<Table> change) {
    Map<String, Table> changed = new LinkedHashMap<>(tablesByName);
    changed.replaceAll((folded, table) -> change.apply(table));
    return with(changed, secrets);
  }

  public Pipeline withSecrets(Secrets more) {
    return with(tablesByName, secrets.and(more));
  }

  /** The tables that a name stands for: a table's, with or without its layer, or a layer's. */
  public List<Table> tablesCalled(String called) {
    return table(called)
        .map(List::of)
        .orElseGet(
            () ->
                tables().stream()
                    .filter(
                        table ->
                            table.label().equalsIgnoreCase(called)
                                || table.layer().label().equalsIgnoreCase(called))
                    .toList());
  }

  /** The same for scripts. */
  public List<Script> scriptsCalled(String called) {
    return scripts.values().stream()
        .filter(
            script ->
                Stream.of(script.name(), script.label(), Script.SECTION)
                    .anyMatch(called::equalsIgnoreCase))
        .toList();
  }

  private Pipeline with(Map<String, Table> changed, Secrets all) {
    return new Pipeline(
        file,
        files,
        name,
        lake,
        timezone,
        timeout,
        leaseTimeout,
        schedule,
        monitor,
        catalog,
        sources,
        Collections.unmodifiableMap(changed),
        scripts,
        plugins,
        kpis,
        parameters,
        spark,
        all);
  }

  public Optional<Table> quarantineOf(Table table) {
    return table(QuarantineTable.nameFor(table)).filter(QuarantineTable.class::isInstance);
  }

  /** The inputs of a table that exist, each once. */
  public List<Table> inputsOf(Table table) {
    return named(table.inputs());
  }

  /** The tables of these names that exist, each once. */
  public List<Table> named(List<Text> names) {
    return names.stream()
        .map(written -> Names.fold(written.value()))
        .distinct()
        .flatMap(folded -> table(folded).stream())
        .toList();
  }

  /** The tables that have this one as an input. */
  public Stream<Table> usersOf(Table input) {
    return tables().stream()
        .filter(
            table ->
                table.inputs().stream()
                    .anyMatch(used -> used.value().equalsIgnoreCase(input.name())));
  }

  /** The tables that are made from this one, through any number of others, nearest first. */
  public Stream<Table> madeFrom(Table input) {
    return reach(input, table -> usersOf(table).toList());
  }

  /** The tables that this one rests on, through any number of others, nearest first. */
  public Stream<Table> under(Table table) {
    return reach(table, this::inputsOf);
  }

  private static Stream<Table> reach(Table start, Function<Table, List<Table>> neighbours) {
    Map<String, Table> found = new LinkedHashMap<>();
    Deque<Table> left = new ArrayDeque<>(neighbours.apply(start));
    while (!left.isEmpty()) {
      Table next = left.remove();
      if (found.putIfAbsent(next.name(), next) == null) {
        left.addAll(neighbours.apply(next));
      }
    }
    return found.values().stream();
  }

  public List<String> tableNames() {
    return tables().stream().map(Table::name).toList();
  }

  @Override
  public String toString() {
    return name.value();
  }
}
