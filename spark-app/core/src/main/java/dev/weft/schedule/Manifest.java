package dev.weft.schedule;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Layer;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.QuarantineTable;
import dev.weft.pipeline.Schedule;
import dev.weft.pipeline.Script;
import dev.weft.pipeline.Source;
import dev.weft.pipeline.Table;
import dev.weft.plan.Phases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/** The files from which {@code dags/} makes its DAGs without starting Java. They hold no secret. */
public record Manifest(List<Pipeline> pipelines, Path folder) {
  private static final int FORMAT = 1;
  // Airflow would not start a pool's tasks at all with 0, and more is the user's choice.
  private static final int SLOTS = 1;

  /** Gives the names that were in the manifest before, and no longer are. */
  public List<String> write() {
    List<Pipeline> scheduled =
        pipelines.stream().filter(pipeline -> pipeline.schedule().isPresent()).toList();
    check(scheduled);
    ObjectNode manifest = JsonNodeFactory.instance.objectNode().put("format", FORMAT);
    ArrayNode entries = manifest.putArray("pipelines");
    ObjectNode pools = JsonNodeFactory.instance.objectNode();
    try {
      Files.createDirectories(folder);
      for (Pipeline pipeline : scheduled) {
        describe(pipeline, entries.addObject());
        for (Source source : Pools.sourcesOf(pipeline)) {
          pools
              .putObject(Pools.of(pipeline, source))
              .put("slots", SLOTS)
              .put("description", "Weft's runs that may read this database at once")
              .put("include_deferred", false);
        }
      }
      Path old = folder.resolve("manifest.json");
      List<String> dropped =
          new ArrayList<>(
              Files.exists(old) ? namesIn(new ObjectMapper().readTree(old.toFile())) : List.of());
      dropped.removeAll(namesIn(manifest));
      replace("pools.json", pools);
      replace("manifest.json", manifest);
      return dropped;
    } catch (IOException e) {
      throw new Failure(
          Place.argument(folder.toString()),
          "cannot write the manifest: " + e + "\nChoose another folder with --to.");
    }
  }

  private static List<String> namesIn(JsonNode manifest) {
    return manifest
        .path("pipelines")
        .valueStream()
        .map(entry -> entry.path("name").asText())
        .toList();
  }

  private static void check(List<Pipeline> scheduled) {
    Problems problems = new Problems();
    Set<String> names = new HashSet<>();
    for (Pipeline pipeline : scheduled) {
      if (!names.add(pipeline.name().value())) {
        problems.add(
            pipeline.name().place(),
            "another of these files has this name.\nGive each DAG's pipeline its own.");
      } else if (!pipeline.name().value().matches("[\\p{L}\\p{N}_.-]{1,200}")) {
        problems.add(
            pipeline.name().place(), "cannot be a DAG's id.\nUse only letters, digits and _ . -");
      }
      pipeline.parameters().values().stream()
          .filter(parameter -> parameter.defaultValue().isEmpty())
          .forEach(
              parameter ->
                  problems.add(
                      parameter.place(), "has no value in a scheduled run.\nGive it a default."));
    }
    problems.throwIfAny();
  }

  private void describe(Pipeline pipeline, ObjectNode entry) throws IOException {
    Schedule schedule = pipeline.schedule().orElseThrow();
    entry
        .put("name", pipeline.name().value())
        .put("file", relative(pipeline.file()))
        .put("cron", schedule.cron())
        .put("timezone", pipeline.timezone().getId())
        .put("delay_seconds", schedule.delay(pipeline.name().value()).toSeconds())
        .put("retries", schedule.retries());
    ObjectNode hashes = entry.putObject("sha256");
    for (Path file : pipeline.files()) {
      hashes.put(relative(file), DigestUtils.sha256Hex(Files.readAllBytes(file)));
    }
    ObjectNode connections = entry.putObject("connections");
    schedule.connections().forEach(id -> connections.put(id, Schedule.prefixOf(id)));
    ObjectNode parameters = entry.putObject("params");
    pipeline
        .parameters()
        .forEach((name, parameter) -> parameters.put(name, Names.fold(parameter.type().name())));
    ArrayNode tasks = entry.putArray("tasks");
    Phases phases = new Phases(pipeline, new Problems());
    Map<Boolean, List<Script>> byLateness =
        pipeline.scripts().values().stream()
            .collect(
                Collectors.partitioningBy(
                    script -> !phases.inOrder().get(0).scripts().contains(script)));
    List<Script> early = byLateness.getOrDefault(false, List.of());
    // Scripts join the first task and the last. Where that cannot keep their order, one task does
    // all.
    boolean isAtEnds =
        pipeline.tables().stream()
            .allMatch(
                table ->
                    !phases.awaitsScript(table)
                        || phases.inOrder().get(0).tables().contains(table));
    bronzeTasks(pipeline, tasks);
    if (!pipeline.scripts().isEmpty() && (!isAtEnds || tasks.size() > 1)) {
      JsonNode pool = tasks.path(0).path("pool");
      ObjectNode whole = task(tasks.removeAll(), "run", pipeline.tables()).orElseThrow();
      addScripts(whole, pipeline.scripts().values());
      if (pool.isTextual()) {
        whole.set("pool", pool);
      }
      return;
    }
    Set<Table> last = goldAndItsUsers(pipeline);
    task(
        tasks,
        "silver",
        pipeline.tables().stream()
            .filter(table -> table.layer() == Layer.SILVER && !last.contains(table))
            .toList());
    task(tasks, "gold", pipeline.tables().stream().filter(last::contains).toList());
    addScripts(tasks.path(0), early);
    addScripts(tasks.path(tasks.size() - 1), byLateness.getOrDefault(true, List.of()));
  }

  private static void addScripts(JsonNode task, Collection<Script> scripts) {
    scripts.forEach(script -> task.withArrayProperty("tables").add(script.label()));
  }

  /** One for each source, since an Airflow task has one pool. Files go with the first. */
  private static void bronzeTasks(Pipeline pipeline, ArrayNode tasks) {
    List<Source> sources = Pools.sourcesOf(pipeline);
    List<String> names = sources.stream().map(Source::name).toList();
    ToIntFunction<Table> turn =
        table ->
            table instanceof QuarantineTable held
                ? turnOf(pipeline.table(held.of().value()).orElseThrow(), names)
                : turnOf(table, names);
    List<Table> bronze =
        pipeline.tables().stream().filter(table -> table.layer() == Layer.BRONZE).toList();
    // A check cannot refer to a table that a later task reads.
    boolean asOne =
        sources.size() < 2
            || bronze.stream()
                .anyMatch(
                    table ->
                        pipeline.inputsOf(table).stream()
                            .anyMatch(input -> turn.applyAsInt(input) > turn.applyAsInt(table)));
    Map<Integer, List<Table>> turns =
        bronze.stream()
            .collect(
                Collectors.groupingBy(
                    table -> asOne ? 0 : turn.applyAsInt(table),
                    TreeMap::new,
                    Collectors.toList()));
    turns.forEach(
        (index, tables) ->
            task(
                    tasks,
                    asOne ? "bronze" : "bronze_" + names.get(index).replaceAll("\\W", "_"),
                    tables)
                .filter(task -> !sources.isEmpty())
                .ifPresent(task -> task.put("pool", Pools.of(pipeline, sources.get(index)))));
  }

  private static int turnOf(Table table, List<String> sources) {
    return table instanceof BronzeTable copy ? Math.max(0, sources.indexOf(copy.source())) : 0;
  }

  private static Optional<ObjectNode> task(ArrayNode tasks, String id, List<Table> tables) {
    if (tables.isEmpty()) {
      return Optional.empty();
    }
    ObjectNode task = tasks.addObject().put("id", id);
    tables.stream().map(Table::label).forEach(task.putArray("tables")::add);
    return Optional.of(task);
  }

  /** A silver table that reads a gold one must not run before it. */
  private static Set<Table> goldAndItsUsers(Pipeline pipeline) {
    return pipeline.tables().stream()
        .filter(table -> table.layer() == Layer.GOLD)
        .flatMap(gold -> Stream.concat(Stream.of(gold), pipeline.madeFrom(gold)))
        .collect(toSet());
  }

  /** So that the folder and the pipelines can be deployed together, anywhere. */
  private String relative(Path file) throws IOException {
    Path parent = requireNonNull(file.toAbsolutePath().getParent());
    return folder
        .toRealPath()
        .relativize(parent.toRealPath().resolve(file.getFileName()))
        .toString();
  }

  // Airflow may be reading it.
  private void replace(String name, ObjectNode json) throws IOException {
    Path draft = Files.writeString(folder.resolve(name + ".new"), json.toPrettyString() + "\n");
    Files.move(draft, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
  }
}
