package dev.weft.api;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * How a run ended.
 *
 * @param parameters each parameter's value as used, as text
 */
public record RunOutcome(
    String runId,
    String pipeline,
    Status status,
    Instant startedAt,
    Duration duration,
    Map<String, String> parameters,
    List<TableOutcome> tables,
    List<ScriptOutcome> scripts,
    List<PublishOutcome> published) {
  /** A run that publishes nothing. */
  public RunOutcome(
      String runId,
      String pipeline,
      Status status,
      Instant startedAt,
      Duration duration,
      Map<String, String> parameters,
      List<TableOutcome> tables,
      List<ScriptOutcome> scripts) {
    this(runId, pipeline, status, startedAt, duration, parameters, tables, scripts, List.of());
  }

  /** A run with no scripts. */
  public RunOutcome(
      String runId,
      String pipeline,
      Status status,
      Instant startedAt,
      Duration duration,
      Map<String, String> parameters,
      List<TableOutcome> tables) {
    this(runId, pipeline, status, startedAt, duration, parameters, tables, List.of());
  }

  /** Records and JSON hold these names in lower case. */
  public enum Status {
    SUCCEEDED,
    FAILED,
    CANCELLED;

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
