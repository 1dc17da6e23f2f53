package dev.weft.app;

import static java.util.stream.Collectors.joining;

import dev.weft.api.RunListener;
import dev.weft.api.RunOutcome;
import dev.weft.history.Health;
import dev.weft.messages.QueueState;
import dev.weft.observe.Monitoring;
import dev.weft.observe.QueryResult;
import dev.weft.pipeline.Busy;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Problem;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Script;
import dev.weft.pipeline.Source;
import dev.weft.pipeline.Table;
import dev.weft.pipeline.TestFile;
import dev.weft.plan.KpiQuestion;
import dev.weft.plan.Lineage;
import dev.weft.plan.Plan;
import dev.weft.plan.Planner;
import dev.weft.plan.QueryTree;
import dev.weft.plan.ResolvedTable;
import dev.weft.plugin.Catalogue;
import dev.weft.plugin.Plugins;
import dev.weft.run.Finding;
import dev.weft.run.Forecast;
import dev.weft.run.Inspection;
import dev.weft.run.Maintenance;
import dev.weft.run.RunOptions;
import dev.weft.run.Trial;
import dev.weft.schedule.Manifest;
import dev.weft.schedule.Timetable;
import dev.weft.source.RetainedLog;
import dev.weft.source.Slots;
import dev.weft.spark.Cancellation;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;

/**
 * What Weft can do. Each method throws a {@link Mistake} for what is wrong in the file or the
 * request, and a {@link Failure} when a source or the lake stands in the way.
 */
public final class Weft {

  private final Cancellation cancellation;
  private final Consumer<String> warnings;

  /** {@code warnings} hears of what fails no command, such as a message that was not sent. */
  public Weft(Cancellation cancellation, Consumer<String> warnings) {
    this.warnings = warnings;
    this.cancellation = cancellation;
  }

  /**
   * What to check or run.
   *
   * @param only names of tables or layers; none for all
   */
  public record Request(
      Path file, Map<String, String> parameters, List<String> only, RunOptions options) {
    public static Request of(Path file) {
      return new Request(file, Map.of(), List.of(), RunOptions.USUAL);
    }

    /** Without what is meant for one run alone. */
    Request afterFirstRun() {
      return new Request(
          file, parameters, only, new RunOptions(false, false, options.waits(), options.runId()));
    }
  }

  /** Gives the tables, inputs first. Moves no data. */
  public List<ResolvedTable> check(Request request) {
    try (Workspace workspace = new Workspace(request.file())) {
      Plan plan = reachable(workspace.plan(request, workspace.constants(request.parameters())));
      inspection(workspace, plan).checkCopies(warnings);
      return List.copyOf(plan.resolved().values());
    }
  }

  /** Which column feeds which. Asks the sources for their columns, and moves no data. */
  public Lineage lineage(Request request) {
    try (Workspace workspace = new Workspace(request.file())) {
      return new Lineage(
          workspace.pipeline(),
          List.of(reachable(workspace.plan(request, workspace.constants(request.parameters())))));
    }
  }

  /**
   * Runs the tests beside a pipeline, with no source or lake.
   *
   * @param only the names of tests; none for all
   */
  public void test(Path file, List<String> only, Consumer<Trial.Result> reader) {
    try (Workspace workspace = new Workspace(file, PipelineReader::readWithoutSources)) {
      Problems problems = workspace.problems();
      TestFile tests = TestFile.read(TestFile.beside(file), problems);
      List<String> known = tests.cases().stream().map(TestFile.Case::name).toList();
      only.stream()
          .filter(name -> !known.contains(name))
          .forEach(
              name -> problems.add(Place.argument("--only"), Names.unknown("test", name, known)));
      problems.throwIfAny();
      List<Trial> trials =
          tests.cases().stream()
              .filter(test -> only.isEmpty() || only.contains(test.name()))
              .flatMap(
                  test ->
                      problems
                          .attempt(
                              () ->
                                  new Trial(
                                      workspace.session(),
                                      workspace.pipeline(),
                                      workspace.plugins(),
                                      tests,
                                      test))
                          .stream())
              .toList();
      problems.throwIfAny();
      trials.forEach(trial -> reader.accept(trial.run(cancellation)));
    }
  }

  /** Lists the built-in plugins, and those that a pipeline in a folder would load. */
  public void plugins(Path folder, Consumer<List<String>> reader) {
    Problems problems = new Problems();
    reader.accept(Catalogue.lines(Plugins.load(folder, problems)));
    problems.throwIfAny();
  }

  /** Tells, table by table, what a run would do, and gives the scripts that it would run. */
  public List<Script> plan(Request request, BiConsumer<Table, Forecast.Entry> reader) {
    try (Workspace workspace = new Workspace(request.file())) {
      Plan plan =
          reachable(
              workspace.planToRun(
                  request, workspace.constants(request.parameters()), Planner::plan));
      inspection(workspace, plan).forecast(request.options(), reader);
      return plan.scripts();
    }
  }

  /**
   * Compares every table with its source or a rebuild, under the last run's parameters and time.
   */
  public void verify(Request request, BiConsumer<Finding.Subject, Finding> reader) {
    try (Workspace workspace = new Workspace(request.file())) {
      Plan plan = workspace.plan(request, workspace.constantsOfLastRun(request.parameters()));
      refuse(plan.faults(table -> true));
      inspection(workspace, plan).verify(reader);
    }
  }

  private Inspection inspection(Workspace workspace, Plan plan) {
    workspace.extractors().values().forEach(extractor -> cancellation.onCancel(extractor::cancel));
    return new Inspection(
        workspace.session(), workspace.pipeline(), plan, workspace.extractors(), cancellation);
  }

  /** What a script has yet to make is no fault. */
  private Plan reachable(Plan plan) {
    refuse(plan.faults(table -> !plan.phases().awaitsScript(table)));
    plan.faults(plan.phases()::awaitsScript)
        .forEach(
            fault ->
                warnings.accept(
                    new Problem(
                            fault.place(),
                            "warning: left out, with the tables made from it, until its script has"
                                + " run: "
                                + StringUtils.substringBefore(fault.message(), "\n"))
                        .toString()));
    return plan;
  }

  private static void refuse(List<Problem> faults) {
    if (!faults.isEmpty()) {
      throw new Failure(faults.stream().map(Problem::toString).collect(joining("\n")));
    }
  }

  /**
   * Brings the tables up to date.
   *
   * @throws Busy if another run holds the pipeline, or takes it over
   */
  public RunOutcome run(Request request, RunListener listener) {
    return new Running(request, listener, warnings).execute(cancellation);
  }

  /** Keeps the tables up to date until it is cancelled. */
  public void keepRunning(
      Request request, Continuous.Options options, Continuous.Audience audience) {
    new Continuous(request, options, audience, warnings, cancellation).execute();
  }

  /** Opens a pipeline for many questions. */
  public Served served(Path file) {
    return new Served(file, cancellation);
  }

  /** Asks the databases whose logs the pipeline reads. One that does not answer is a warning. */
  public List<RetainedLog> retainedLogs(Pipeline pipeline) {
    List<RetainedLog> logs = new ArrayList<>();
    for (Source source : pipeline.sources().values().stream().filter(Source::readsLog).toList()) {
      try {
        logs.add(new Slots(pipeline, source).retained());
      } catch (Failure e) {
        warnings.accept("warning: the size of the log is not known: " + e.getMessage());
      }
    }
    return logs;
  }

  /** Asks the brokers. One that does not answer is a warning. */
  public List<QueueState> queues(Pipeline pipeline) {
    if (!QueueTables.anyIn(pipeline)) {
      return List.of();
    }
    try (Workspace workspace = new Workspace(pipeline.file(), PipelineReader::readForScheduler)) {
      return new QueueTables(workspace).states(warnings);
    }
  }

  /** Sends a table's dead letters back to their queues, and gives their number. */
  public long replay(Path file, String table) {
    try (Workspace workspace = new Workspace(file)) {
      workspace.problems().throwIfAny();
      return new QueueTables(workspace).replay(table);
    }
  }

  /** Also serves a source that no longer has {@code changes = log}. */
  public void dropSlots(Path file, Optional<String> only, Consumer<String> reader) {
    Problems problems = new Problems();
    Pipeline pipeline = PipelineReader.read(file, problems);
    List<Slots> all =
        pipeline.sources().values().stream()
            .map(source -> new Slots(pipeline, source))
            .filter(Slots::isPostgres)
            .toList();
    List<Slots> chosen =
        all.stream()
            .filter(slots -> only.stream().allMatch(slots.source().name()::equals))
            .toList();
    if (chosen.isEmpty()) {
      problems.add(
          new Place(file.toString(), 0, ""),
          only.map(
                  name ->
                      Names.unknown(
                          "PostgreSQL source",
                          name,
                          all.stream().map(slots -> slots.source().name()).toList()))
              .orElse("has no PostgreSQL source.\nOther databases keep nothing for Weft."));
    }
    problems.throwIfAny();
    chosen.forEach(
        slots -> reader.accept("sources." + slots.source().name() + ": " + slots.drop()));
  }

  /**
   * Runs a query of the stored tables. Its result can be read only inside {@code reader}.
   *
   * @param asOf the run whose versions are read, if not the latest
   */
  public void query(Path file, String sql, Optional<String> asOf, Consumer<QueryResult> reader) {
    try (Workspace workspace = new Workspace(file)) {
      new Query(workspace, asOf).run(sql, reader, cancellation);
    }
  }

  /** Computes KPIs from the stored tables. {@code reader} also hears in words from which rows. */
  public void kpi(Path file, KpiQuestion question, BiConsumer<String, QueryResult> reader) {
    try (Workspace workspace = new Workspace(file)) {
      new Query(workspace, Optional.empty()).answer(question, reader, cancellation);
    }
  }

  /** What the run records say now. Asks no source. */
  public Health status(Path file) {
    try (Workspace workspace = new Workspace(file, PipelineReader::readForScheduler)) {
      return workspace.health();
    }
  }

  /** Sends the metrics, and tells the webhook of tables that are late. */
  public void announce(Health health, List<QueueState> queues) {
    Monitoring monitoring = new Monitoring(health.pipeline(), warnings);
    monitoring.looked(health);
    monitoring.sendQueues(queues);
  }

  /**
   * Compacts and vacuums, and tells of each table.
   *
   * @throws Busy if a run holds the pipeline
   */
  public void maintain(Path file, Maintenance.Options options, Consumer<Maintenance.Done> reader) {
    try (Workspace workspace = new Workspace(file, PipelineReader::readForScheduler)) {
      workspace.checkedHistory();
      new Maintenance(workspace.session(), workspace.pipeline(), options, cancellation)
          .execute(workspace.lake(), reader);
    }
  }

  /** Writes what Airflow needs to know of the pipelines into a folder. */
  public List<Pipeline> manifest(List<Path> files, Path folder) {
    Problems problems = new Problems();
    List<Pipeline> pipelines =
        files.stream()
            .flatMap(
                file ->
                    problems
                        .attempt(() -> PipelineReader.readForScheduler(file, problems))
                        .map(QueryTree::withInputsOfQueries)
                        .stream())
            .toList();
    problems.throwIfAny();
    for (String dropped : new Manifest(pipelines, folder).write()) {
      warnings.accept(
          "warning: the DAG \"%s\" will vanish. To keep it, run manifest again with all pipeline files."
              .formatted(dropped));
    }
    return pipelines;
  }

  /** Lays the pipelines' schedules over each other. */
  public Timetable schedule(List<Path> files) {
    return new Timetable(files.stream().map(this::status).toList(), Instant.now());
  }
}
