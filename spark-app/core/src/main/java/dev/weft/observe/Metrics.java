package dev.weft.observe;

import dev.weft.api.RunOutcome;
import dev.weft.history.Health;
import dev.weft.history.TableHealth;
import dev.weft.messages.QueueState;
import dev.weft.pipeline.Pipeline;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A pipeline's health as Prometheus text. It holds times and not ages, so it goes stale by itself
 * when nothing runs.
 */
final class Metrics {
  private final Health health;
  private final MetricSnapshots.Builder all = MetricSnapshots.builder();

  private Metrics(Health health) {
    this.health = health;
  }

  static byte[] text(Health health) throws IOException {
    return text(new Metrics(health).collect());
  }

  static byte[] text(Pipeline pipeline, Pace pace) throws IOException {
    Labels labels = Labels.of("pipeline", pipeline.name().value());
    return text(
        MetricSnapshots.of(
            gauge(
                "continuous_delay_seconds",
                "The longest that a change can have taken from the source to gold, in the last run"
                    + " that succeeded.",
                pace.delay().toMillis() / 1000.0,
                labels),
            gauge(
                "continuous_source_timestamp_seconds",
                "The source's moment in that run.",
                (double) pace.moment().getEpochSecond(),
                labels),
            gauge(
                "continuous_interval_seconds",
                "The value of --every.",
                pace.every().toMillis() / 1000.0,
                labels)));
  }

  static byte[] text(Pipeline pipeline, List<QueueState> queues) throws IOException {
    GaugeSnapshot.Builder waiting =
        GaugeSnapshot.builder()
            .name("weft_queue_waiting_messages")
            .help("Messages that wait for the table.");
    GaugeSnapshot.Builder dead =
        GaugeSnapshot.builder().name("weft_queue_dead_messages").help("Its dead letters.");
    GaugeSnapshot.Builder open =
        GaugeSnapshot.builder()
            .name("weft_queue_unacknowledged_messages")
            .help("Messages that its last run took and could not acknowledge.");
    for (QueueState queue : queues) {
      Labels labels = Labels.of("pipeline", pipeline.name().value(), "table", queue.table());
      waiting.dataPoint(new GaugeDataPointSnapshot((double) queue.depth().waiting(), labels, null));
      dead.dataPoint(new GaugeDataPointSnapshot((double) queue.depth().dead(), labels, null));
      queue
          .unacknowledged()
          .ifPresent(
              count -> open.dataPoint(new GaugeDataPointSnapshot((double) count, labels, null)));
    }
    return text(MetricSnapshots.of(waiting.build(), dead.build(), open.build()));
  }

  private static byte[] text(MetricSnapshots metrics) throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(text, metrics);
    return text.toByteArray();
  }

  private static GaugeSnapshot gauge(String name, String help, double value, Labels labels) {
    return GaugeSnapshot.builder()
        .name("weft_" + name)
        .help(help)
        .dataPoint(new GaugeDataPointSnapshot(value, labels, null))
        .build();
  }

  private MetricSnapshots collect() {
    ofTables(
        "source_timestamp_seconds",
        "The oldest source moment that the table was last confirmed against; 0 for never.",
        table -> Optional.of(table.sourceMoment().orElse(Instant.EPOCH).getEpochSecond()));
    ofTables(
        "freshness_limit_seconds",
        "How old that moment may be.",
        table -> table.table().header().freshness().map(Duration::toSeconds));
    ofTables(
        "failing",
        "1 if the table failed or was skipped in its last run.",
        table -> flag(table.failure().isPresent()));
    ofTables(
        "unusual",
        "1 if its last success was far off its usual time or row count.",
        table -> flag(table.unusualRows().or(table::unusualSeconds).isPresent()));
    ofTables(
        "rows",
        "Its rows after its last success.",
        table -> table.lastSuccess().map(last -> last.rows().orElseThrow()));
    ofTables(
        "duration_seconds",
        "How long that took.",
        table -> table.lastSuccess().map(TableHealth.Attempt::seconds));
    health.runs().stream()
        .findFirst()
        .ifPresent(
            run -> {
              ofRun(
                  "timestamp_seconds",
                  "When the last run began.",
                  (double) run.startedAt().getEpochSecond());
              ofRun("duration_seconds", "How long it took.", run.seconds());
              ofRun(
                  "succeeded",
                  "1 if it succeeded.",
                  run.status().equals(RunOutcome.Status.SUCCEEDED.label()) ? 1 : 0);
            });
    return all.build();
  }

  private void ofTables(
      String name, String help, Function<TableHealth, Optional<? extends Number>> value) {
    GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name("weft_table_" + name).help(help);
    for (TableHealth table : health.tables()) {
      Labels labels =
          pipeline().add("layer", table.table().layer().label()).add("table", table.table().name());
      value
          .apply(table)
          .ifPresent(
              number ->
                  gauge.dataPoint(new GaugeDataPointSnapshot(number.doubleValue(), labels, null)));
    }
    all.metricSnapshot(gauge.build());
  }

  private void ofRun(String name, String help, double value) {
    all.metricSnapshot(gauge("run_" + name, help, value, pipeline()));
  }

  private Labels pipeline() {
    return Labels.of("pipeline", health.pipeline().name().value());
  }

  private static Optional<Integer> flag(boolean holds) {
    return Optional.of(holds ? 1 : 0);
  }
}
