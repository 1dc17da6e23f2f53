package dev.weft.app;

import static java.util.stream.Collectors.joining;

import dev.weft.api.RunListener;
import dev.weft.api.RunOutcome;
import dev.weft.history.Health;
import dev.weft.observe.Monitoring;
import dev.weft.pipeline.Busy;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Problem;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Table;
import dev.weft.plan.Plan;
import dev.weft.plan.QueryTree;
import dev.weft.plan.ResolvedTable;
import dev.weft.run.Finding;
import dev.weft.run.Forecast;
import dev.weft.run.Inspection;
import dev.weft.run.Maintenance;
import dev.weft.run.RunOptions;
import dev.weft.schedule.Manifest;
import dev.weft.schedule.Timetable;
import dev.weft.spark.Cancellation;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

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
  }

  /** Gives the tables, inputs first. Moves no data. */
  public List<ResolvedTable> check(Request request) {
    try (Workspace workspace = new Workspace(request.file())) {
      return List.copyOf(
          reachable(workspace.plan(request, workspace.constants(request.parameters())))
              .resolved()
              .values());
    }
  }

  /** Tells, table by table, what a run would do. */
  public void plan(Request request, BiConsumer<Table, Forecast.Entry> reader) {
    try (Workspace workspace = new Workspace(request.file())) {
      inspection(workspace, workspace.planToRun(request, workspace.constants(request.parameters())))
          .forecast(request.options(), reader);
    }
  }

  /**
   * Compares every table with its source or a rebuild, under the last run's parameters and time.
   */
  public void verify(Request request, BiConsumer<Table, Finding> reader) {
    try (Workspace workspace = new Workspace(request.file())) {
      inspection(
              workspace,
              workspace.plan(request, workspace.constantsOfLastRun(request.parameters())))
          .verify(reader);
    }
  }

  private Inspection inspection(Workspace workspace, Plan plan) {
    workspace.extractors().values().forEach(extractor -> cancellation.onCancel(extractor::cancel));
    return new Inspection(
        workspace.session(),
        workspace.pipeline(),
        reachable(plan),
        workspace.extractors(),
        cancellation);
  }

  private static Plan reachable(Plan plan) {
    if (!plan.unreachable().isEmpty()) {
      throw new Failure(
          plan.unreachable().values().stream()
              .map(Problem::toString)
              .distinct()
              .collect(joining("\n")));
    }
    return plan;
  }

  /**
   * Brings the tables up to date.
   *
   * @throws Busy if another run holds the pipeline, or takes it over
   */
  public RunOutcome run(Request request, RunListener listener) {
    return new Running(request, listener, warnings).execute(cancellation);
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

  /** What the run records say now. Asks no source. */
  public Health status(Path file) {
    try (Workspace workspace = new Workspace(file, PipelineReader::readForScheduler)) {
      return workspace.health();
    }
  }

  /** Sends the metrics, and tells the webhook of tables that are late. */
  public void announce(Health health) {
    new Monitoring(health.pipeline(), warnings).looked(health);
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
