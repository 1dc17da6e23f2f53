package dev.weft.run;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import dev.weft.plan.Plan;
import dev.weft.plan.ResolvedTable;
import dev.weft.spark.Staging;
import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.InMemory;
import dev.weft.testing.Project;
import dev.weft.testing.RandomPipeline;
import dev.weft.transform.Change;
import dev.weft.transform.Columns;
import dev.weft.transform.Derivation;
import dev.weft.transform.Input;
import dev.weft.transform.KeySet;
import dev.weft.transform.Region;
import dev.weft.transform.RowRule;
import dev.weft.transform.Screen;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** After every change, incremental equals what PostgreSQL computes from nothing. */
class IncrementalPropertyTest {
  private static final int STEPS = 5;
  private static final int HISTORIES_SIDE_BY_SIDE = 100;
  // On a few rows, generating code and adapting plans take longer than the work.
  private static final String QUICK =
      """
      spark {
        "spark.sql.codegen.wholeStage" = false, "spark.sql.codegen.factoryMode" = NO_CODEGEN
        "spark.sql.adaptive.enabled" = false, "spark.sql.shuffle.partitions" = 1
        "spark.sql.leafNodeDefaultParallelism" = 1, "spark.sql.constraintPropagation.enabled" = false
      }
      """;

  private final Database database = Database.postgres();
  @TempDir Path folder;

  static LongStream seeds() {
    return LongStream.range(0, 10L * Environment.rounds());
  }

  static LongStream lakeSeeds() {
    return LongStream.range(0, 2 + Environment.rounds() / 10).map(seed -> -1 - seed);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void inMemory(long seed) throws IOException {
    // A history of its own also has keys of one column, and joins and groups of none.
    RandomPipeline pipeline = new RandomPipeline(seed, seed % 2 == 0 ? 1 : HISTORIES_SIDE_BY_SIDE);
    pipeline.create(database);
    InMemory memory = new InMemory(folder);
    pipeline
        .sources()
        .forEach(
            table ->
                memory.table(
                    table.name(),
                    "SELECT 1 " + String.join(", 1 ", pipeline.columnsOf(table)),
                    pipeline.keyOf(table).toArray(String[]::new)));
    Plan plan = memory.plan(pipeline.file() + QUICK);
    // Claimed sizes send the joins down the paths of large tables.
    States states =
        new States(
            memory.session(), plan, List.of(10L, 100_000L, 100_000_000L).get((int) (seed % 3)));

    Map<String, List<Row>> before = Map.of();
    for (int step = 0; step <= STEPS; step++) {
      Map<String, List<Row>> now = new HashMap<>();
      for (RandomPipeline.Known table : pipeline.sources()) {
        now.put(
            table.name(),
            database.texts("SELECT * FROM " + table.name()).stream()
                .map(
                    row ->
                        RowFactory.create(
                            row.stream()
                                .map(cell -> cell == null ? null : Integer.valueOf(cell))
                                .toArray()))
                .toList());
      }
      for (RandomPipeline.Known table : pipeline.derived()) {
        if (!now.containsKey(table.name())) {
          states.follow(table.name(), before, now);
        }
        assertEqual(states.rows(table.name(), now), pipeline, table, step);
      }
      before = now;
      pipeline.change(database);
    }
  }

  @ParameterizedTest
  @MethodSource("lakeSeeds")
  void throughPostgresAndDelta(long seed) {
    RandomPipeline pipeline = new RandomPipeline(seed, 1);
    pipeline.create(database);
    Project project =
        new Project(folder)
            .define(
                database,
                pipeline.sources().stream()
                        .map(
                            table ->
                                "bronze.%1$s { source = db, table = %1$s }\n"
                                    .formatted(table.name()))
                        .collect(joining())
                    + pipeline.file())
            .run();

    List<String> derived = new ArrayList<>();
    for (int step = 1; step <= 3; step++) {
      pipeline.change(database);
      pipeline.change(database);
      Map<String, String> outcomes = project.outcomes();
      assertThat(outcomes.values())
          .noneMatch(outcome -> outcome.startsWith("full") || outcome.contains("all rows"));
      for (RandomPipeline.Known table : pipeline.derived()) {
        derived.add(outcomes.get(table.name()));
        assertEqual(project.table("silver/" + table.name()), pipeline, table, step);
      }
    }
    assertThat(derived)
        .anyMatch(outcome -> outcome.startsWith("incremental") || outcome.contains(" changed"));
    project.command("verify").exits(0);
  }

  @Test
  void theSeedsReachEveryKindOfTable() {
    assertThat(seeds().mapToObj(seed -> new RandomPipeline(seed, 1).file()).collect(joining()))
        .contains(
            ".union",
            "branches.",
            "refresh-by",
            "require =",
            "unique =",
            "references =",
            "pick =",
            "many =",
            "kpis =");
    assertThat(lakeSeeds().mapToObj(seed -> new RandomPipeline(seed, 1).file()).collect(joining()))
        .contains(".union", "branches.", "quarantine");
  }

  private void assertEqual(
      Dataset<Row> rows, RandomPipeline pipeline, RandomPipeline.Known table, int step) {
    assertThat(Cells.sorted(Cells.of(rows.select(Columns.named(pipeline.comparedOf(table))))))
        .as("%s in step %d of%n%s", table.name(), step, pipeline.file())
        .isEqualTo(Cells.sorted(database.rows("SELECT * FROM " + table.name())));
  }

  /** Keeps derived tables as lists of rows. After its first step it has no way to rebuild. */
  private record States(SparkSession session, Plan plan, long claimedRows) {
    /** Adds the table, and its quarantine, to the new state. */
    void follow(String name, Map<String, List<Row>> before, Map<String, List<Row>> now) {
      ResolvedTable table = plan.resolved().get(name);
      ResolvedTable.Derive recipe = (ResolvedTable.Derive) table.recipe();
      assertThat(recipe.obstacle()).isEmpty();
      assertThat(recipe.deterministic()).isTrue();
      Derivation derivation = recipe.derivation();
      Map<String, Input> inputs =
          table.needs().stream().collect(toMap(input -> input, input -> input(input, now)));
      Optional<String> held = plan.quarantineOf(table).map(found -> found.definition().name());
      try (Staging staging = new Staging()) {
        if (before.isEmpty()) {
          Screen.Sorted sorted =
              table
                  .screen()
                  .sort(
                      staging.keep(derivation.rows(inputs, note -> {})).rows(),
                      new RowRule.Surroundings(inputs, Map.of(), true, staging));
          now.put(name, sorted.kept().collectAsList());
          held.ifPresent(quarantine -> now.put(quarantine, sorted.held().collectAsList()));
          return;
        }
        Dataset<Row> stored =
            held.map(
                    quarantine ->
                        rows(name, before).union(rows(quarantine, before).drop(Screen.REASON)))
                .orElse(rows(name, before));
        Map<String, Change> changes = changes(table.inputs(), before, now);
        Region replaced = Region.NONE;
        Dataset<Row> fresh = stored.limit(0);
        if (!changes.isEmpty()) {
          KeySet affected = derivation.affected(inputs, changes, staging);
          if (!affected.isEmpty()) {
            replaced = Region.of(affected, derivation.scopeColumns());
            fresh = staging.keep(derivation.rows(inputs, affected, staging, note -> {})).rows();
          }
        }
        Screen.Sorted sorted =
            table
                .screen()
                .sort(
                    replaced,
                    fresh,
                    stored,
                    new RowRule.Surroundings(
                        inputs, changes(table.screen().references(), before, now), false, staging));
        now.put(name, replace(name, before, sorted.region(), sorted.kept()));
        held.ifPresent(
            quarantine ->
                now.put(quarantine, replace(quarantine, before, sorted.region(), sorted.held())));
      }
    }

    private Map<String, Change> changes(
        List<String> names, Map<String, List<Row>> before, Map<String, List<Row>> now) {
      return names.stream()
          .filter(input -> !before.get(input).equals(now.get(input)))
          .collect(
              toMap(
                  input -> input,
                  input ->
                      new Change(
                          rows(input, before), rows(input, now), () -> input(input, before))));
    }

    private List<Row> replace(
        String name, Map<String, List<Row>> before, Region region, Dataset<Row> fresh) {
      Multiset<Row> result = LinkedHashMultiset.create(before.get(name));
      region.inside(rows(name, before)).collectAsList().forEach(result::remove);
      result.addAll(fresh.collectAsList());
      return List.copyOf(result);
    }

    Dataset<Row> rows(String name, Map<String, List<Row>> state) {
      return session.createDataFrame(
          state.get(name), plan.resolved().get(name).schema().asNullable());
    }

    private Input input(String name, Map<String, List<Row>> state) {
      return new Input(rows(name, state), claimedRows, 1);
    }
  }
}
