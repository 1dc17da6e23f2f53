package dev.weft.observe;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.history.Health;
import dev.weft.history.TableHealth;
import dev.weft.messages.QueueState;
import dev.weft.source.RetainedLog;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** What {@code status} prints. */
public final class StatusReport {
  private StatusReport() {}

  public static List<String> lines(Health health, List<RetainedLog> logs, List<QueueState> queues) {
    List<String> lines = new ArrayList<>();
    for (TableHealth table : health.tables()) {
      lines.add(freshness(table, health.at()));
      remarks(table).forEach(remark -> lines.add("  " + remark));
      queues.stream()
          .filter(queue -> queue.table().equals(table.table().name()))
          .map(QueueState::depth)
          .forEach(
              depth ->
                  lines.add(
                      "  %s waiting, %s"
                          .formatted(
                              Words.count(depth.waiting(), "message"),
                              Words.count(depth.dead(), "dead letter"))));
    }
    logs.forEach(
        log ->
            lines.add(
                "sources.%s: retains %s of log (%s)"
                    .formatted(
                        log.source(),
                        FileUtils.byteCountToDisplaySize(log.bytes()),
                        log.keeper())));
    lines.add(health.runs().isEmpty() ? "No run is recorded." : "Last runs:");
    for (Health.PastRun run : health.runs()) {
      lines.add(
          String.format(
              Locale.ROOT,
              "  %s %s in %.1f s: %s",
              run.startedAt().truncatedTo(ChronoUnit.SECONDS),
              run.status(),
              run.seconds(),
              run.id()));
    }
    int late = health.late().size();
    if (late > 0) {
      lines.add(Words.count(late, "table") + (late == 1 ? " is" : " are") + " late.");
    } else if (health.tables().stream()
        .anyMatch(table -> table.table().header().freshness().isPresent())) {
      lines.add("No table is late.");
    } else {
      lines.add("No table has a limit. Set one like this: freshness = 2h");
    }
    return lines;
  }

  public static String json(Health health, List<RetainedLog> logs, List<QueueState> queues) {
    ObjectNode json =
        JsonNodeFactory.instance.objectNode().put("pipeline", health.pipeline().name().value());
    ArrayNode tables = json.putArray("tables");
    for (TableHealth table : health.tables()) {
      ObjectNode item =
          tables
              .addObject()
              .put("name", table.table().name())
              .put("layer", table.table().layer().label())
              .put("source_moment", table.sourceMoment().map(Instant::toString).orElse(null))
              .put(
                  "freshness_seconds",
                  table.table().header().freshness().map(Duration::toSeconds).orElse(null))
              .put("late", table.isLate(health.at()))
              .put("failing", table.failure().isPresent());
      remarks(table).forEach(item.putArray("remarks")::add);
    }
    ArrayNode runs = json.putArray("runs");
    health
        .runs()
        .forEach(
            run ->
                runs.addObject()
                    .put("run_id", run.id())
                    .put("status", run.status())
                    .put("started_at", run.startedAt().toString())
                    .put("seconds", run.seconds()));
    ArrayNode depths = json.putArray("queues");
    queues.forEach(
        queue ->
            depths
                .addObject()
                .put("table", queue.table())
                .put("waiting", queue.depth().waiting())
                .put("dead", queue.depth().dead()));
    ArrayNode retained = json.putArray("logs");
    logs.forEach(
        log -> retained.addObject().put("source", log.source()).put("retained_bytes", log.bytes()));
    return json.toString();
  }

  static String freshness(TableHealth table, Instant now) {
    return table.table().label()
        + ": "
        + (table.isLate(now) ? "LATE: " : "")
        + table
            .sourceMoment()
            .map(
                moment ->
                    "equals the source as of " + Words.span(Duration.between(moment, now)) + " ago")
            .orElse("never confirmed against the source")
        + table
            .table()
            .header()
            .freshness()
            .map(limit -> " (limit: " + Words.span(limit) + ")")
            .orElse("");
  }

  public static List<String> remarks(TableHealth table) {
    return Stream.of(
            table
                .failure()
                .map(
                    last ->
                        last.mode()
                            + " in its last run: "
                            + last.reason()
                                .lines()
                                .findFirst()
                                .orElse("")
                                .replaceAll("\\p{Cc}", " ")),
            table
                .unusualRows()
                .map(
                    rows ->
                        "has %s, and usually %s"
                            .formatted(
                                Words.count((long) rows.last(), "row"),
                                Words.number((long) rows.usual()))),
            table
                .unusualSeconds()
                .map(
                    time ->
                        String.format(
                            Locale.ROOT,
                            "took %.0f s, and usually %.0f s",
                            time.last(),
                            time.usual())))
        .flatMap(Optional::stream)
        .toList();
  }
}
