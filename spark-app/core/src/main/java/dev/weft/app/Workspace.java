package dev.weft.app;

import static java.util.stream.Collectors.toMap;

import dev.weft.api.Extractor;
import dev.weft.api.RunEvent;
import dev.weft.api.RunListener;
import dev.weft.files.FileExtractor;
import dev.weft.history.Health;
import dev.weft.history.RunHistory;
import dev.weft.lake.Bookkeeping;
import dev.weft.lake.Lake;
import dev.weft.lake.TableVersion;
import dev.weft.lake.Turn;
import dev.weft.messages.Brokers;
import dev.weft.messages.MessageExtractor;
import dev.weft.messages.QueueState;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.ParameterValues;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Source;
import dev.weft.pipeline.Table;
import dev.weft.plan.Constants;
import dev.weft.plan.Plan;
import dev.weft.plan.Planner;
import dev.weft.plan.QueryTree;
import dev.weft.plugin.Plugins;
import dev.weft.publish.Publisher;
import dev.weft.run.MomentCheck;
import dev.weft.run.Run;
import dev.weft.script.Scripts;
import dev.weft.source.JdbcExtractor;
import dev.weft.source.LogCapture;
import dev.weft.source.PluginExtractor;
import dev.weft.spark.Cancellation;
import dev.weft.spark.Sessions;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** A pipeline file with all that one command needs for it: plugins, session, lake and sources. */
final class Workspace implements AutoCloseable {
  private final Problems problems = new Problems();
  private final ClassLoader callersLoader = Thread.currentThread().getContextClassLoader();
  private @Nullable Map<String, Extractor> extractors;
  private final List<QueueState> queueStates = new CopyOnWriteArrayList<>();
  private final Pipeline pipeline;
  private final Plugins plugins;
  private final SparkSession session;
  private final Lake lake;
  private Instant startedAt = Instant.now();
  private boolean buildsOnLake;
  private boolean isRun;

  Workspace(Path file) {
    this(file, PipelineReader::read);
  }

  Workspace(Path file, BiFunction<Path, Problems, Pipeline> reader) {
    Pipeline written = reader.apply(file, problems);
    Plugins loaded =
        Plugins.load(
            new Place(file.toString(), 0, "").folder(), Brokers.jarsFor(written), problems);
    session = Sessions.open(written, loaded, problems);
    // Spark and JDBC find the classes of plugins through the thread.
    Thread.currentThread().setContextClassLoader(loaded.classLoader());
    plugins = loaded.configure(written, problems);
    pipeline = QueryTree.withInputsOfQueries(written).withSecrets(plugins.secretsIn(written));
    lake = new Lake(session, pipeline);
  }

  /** For another command on the same file, plugins and session, which had no mistake. */
  Workspace(Workspace earlier) {
    pipeline = earlier.pipeline;
    plugins = earlier.plugins;
    session = earlier.session;
    lake = earlier.lake;
    SparkSession.setActiveSession(session);
    Thread.currentThread().setContextClassLoader(plugins.classLoader());
  }

  /** Lets the sources do what only a run may, until it is cancelled. */
  void prepareToRun(Cancellation cancellation) {
    isRun = true;
    extractors().values().forEach(extractor -> cancellation.onCancel(extractor::cancel));
  }

  private Extractor database(Source source) {
    Supplier<Map<String, String>> positions =
        () ->
            pipeline.tables().stream()
                .filter(
                    table ->
                        table instanceof BronzeTable copy && copy.source().equals(source.name()))
                .collect(toMap(Table::name, this::storedPosition));
    return new JdbcExtractor(
        source,
        pipeline.timezone(),
        session,
        source.readsLog()
            ? Optional.of(new LogCapture(pipeline, source, positions, isRun))
            : Optional.empty());
  }

  private Map<String, Extractor> newExtractors(Problems found) {
    Map<String, Extractor> made = new HashMap<>();
    pipeline
        .sources()
        .forEach(
            (name, source) ->
                found
                    .attempt(
                        () ->
                            source
                                .plugin()
                                .map(
                                    use ->
                                        source.broker().isPresent()
                                            ? new MessageExtractor(
                                                source, pipeline, session, queueStates::add)
                                            : PluginExtractor.of(use, plugins, pipeline, session))
                                .orElseGet(() -> database(source)))
                    .ifPresent(extractor -> made.put(name, extractor)));
    for (Table table : pipeline.tables()) {
      if (table instanceof BronzeTable copy && copy.file().isPresent()) {
        made.put(
            copy.source(),
            new FileExtractor(
                copy.file().get(),
                pipeline.timezone(),
                session,
                () -> buildsOnLake ? storedPosition(table) : ""));
      }
    }
    return made;
  }

  /** How a run has left the queues. */
  List<QueueState> queueStates() {
    return queueStates;
  }

  String storedPosition(Table table) {
    return lake.table(table)
        .latest()
        .flatMap(TableVersion::bookkeeping)
        .map(Bookkeeping::position)
        .orElse("");
  }

  Pipeline pipeline() {
    return pipeline;
  }

  Plugins plugins() {
    return plugins;
  }

  SparkSession session() {
    return session;
  }

  Lake lake() {
    return lake;
  }

  Problems problems() {
    return problems;
  }

  Map<String, Extractor> extractors() {
    if (extractors == null) {
      extractors = newExtractors(problems);
    }
    return extractors;
  }

  /** Comes before any question to a source, so that runs which must wait put no load on it. */
  Turn turn(Weft.Request request, Cancellation cancellation, RunListener listener) {
    if (!problems.isEmpty()) {
      // Throws them, with the rest of the file's mistakes.
      plan(request, constants(request.parameters()));
    }
    if (!request.options().waits()) {
      return lake.turn();
    }
    Turn turn =
        lake.awaitTurn(
            cancellation,
            holder -> listener.on(new RunEvent.RunWaiting(pipeline.name().value(), holder)));
    startedAt = Instant.now();
    return turn;
  }

  Constants constants(Map<String, String> parameters) {
    return constants(parameters, startedAt);
  }

  Constants constantsOfLastRun(Map<String, String> overrides) {
    return constantsOfRun(Optional.empty(), overrides);
  }

  /** Those of the last run, if this one has no record. */
  Constants constantsOfRun(Optional<String> id, Map<String, String> overrides) {
    RunHistory history = new RunHistory(lake, pipeline);
    Optional<RunHistory.Start> last =
        checkLake() ? id.flatMap(history::startOf).or(history::lastStart) : Optional.empty();
    Map<String, String> parameters =
        new HashMap<>(last.map(RunHistory.Start::parameters).orElse(Map.of()));
    parameters
        .keySet()
        .removeIf(
            name ->
                !name.equals(ParameterValues.RUN_DATE) && !pipeline.parameters().containsKey(name));
    parameters.putAll(overrides);
    return constants(parameters, last.map(RunHistory.Start::at).orElse(startedAt));
  }

  private Constants constants(Map<String, String> parameters, Instant now) {
    ZonedDateTime time = now.truncatedTo(ChronoUnit.MICROS).atZone(pipeline.timezone());
    Map<String, String> given = new HashMap<>(parameters);
    given.putIfAbsent(ParameterValues.RUN_DATE, time.toLocalDate().toString());
    return new Constants(ParameterValues.bind(pipeline, given, problems), time, plugins);
  }

  /** Checks everything, and throws all mistakes at once. */
  Plan plan(Weft.Request request, Constants constants) {
    return plan(request, constants, Planner::plan);
  }

  private Plan plan(
      Weft.Request request, Constants constants, BiFunction<Planner, List<String>, Plan> how) {
    boolean hasLake = checkLake();
    buildsOnLake = hasLake && !request.options().full();
    Scripts.check(pipeline, constants.parameters(), problems);
    return plan(
        planner -> how.apply(planner, request.only()),
        constants,
        table -> hasLake ? lake.table(table).latest() : Optional.empty(),
        problems);
  }

  /** Plans some tables of a run under way, whose scripts may have changed the sources. */
  Run.Prepared planAgain(List<String> tables, Constants constants, Cancellation cancellation) {
    Problems found = new Problems();
    closeExtractors();
    extractors = newExtractors(found);
    extractors.values().forEach(extractor -> cancellation.onCancel(extractor::cancel));
    try {
      return new Run.Prepared(
          plan(
              planner -> planner.plan(tables),
              constants,
              table -> lake.table(table).latest(),
              found),
          extractors());
    } catch (Mistake | Failure e) {
      closeExtractors();
      throw e;
    }
  }

  private Plan plan(
      Function<Planner, Plan> how,
      Constants constants,
      Function<Table, Optional<TableVersion>> stored,
      Problems found) {
    Planner planner = new Planner(pipeline, session, constants, extractors(), stored, found);
    Plan plan = how.apply(planner);
    Publisher.check(pipeline, plan, found);
    if (buildsOnLake) {
      planner.checkDrift(plan);
    }
    if (!found.isEmpty()) {
      plan.faults(table -> !plan.phases().awaitsScript(table))
          .forEach(problem -> found.add(problem.place(), problem.message()));
    }
    found.throwIfAny();
    return plan;
  }

  private void closeExtractors() {
    Optional.ofNullable(extractors).ifPresent(open -> open.values().forEach(Extractor::close));
  }

  /** Also refuses stored inputs that nothing may be built from. */
  Plan planToRun(
      Weft.Request request, Constants constants, BiFunction<Planner, List<String>, Plan> how) {
    Plan plan = plan(request, constants, how);
    new MomentCheck(pipeline, plan, lake, new RunHistory(lake, pipeline)).report(problems);
    problems.throwIfAny();
    return plan;
  }

  Health health() {
    return Health.of(pipeline, checkedHistory());
  }

  /** For a command that needs no plan. Throws the mistakes that are known without one. */
  RunHistory checkedHistory() {
    checkLake();
    problems.throwIfAny();
    return new RunHistory(lake, pipeline);
  }

  /** Gives whether the lake can be this pipeline's, and notes why not. */
  boolean checkLake() {
    return problems.passes(() -> new RunHistory(lake, pipeline).checkOwner());
  }

  @Override
  public void close() {
    closeExtractors();
    Thread.currentThread().setContextClassLoader(callersLoader);
  }
}
