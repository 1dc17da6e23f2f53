package dev.weft.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.weft.observe.Metrics;
import dev.weft.observe.ResultFormat;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Names;
import io.javalin.Javalin;
import io.javalin.http.Context;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The API's paths, each with what it takes from a request. */
record Routes(Map<String, Desk> desks, Runs runs) {
  private static final int MOST_BYTES_OF_REQUEST = 64 << 10;
  private static final int MOST_SECONDS_TO_WAIT = 3_600;
  private static final String PIPELINE = "/api/pipelines/{pipeline}";

  void addTo(Javalin server, Guard guard) {
    BiConsumer<String, Function<Context, JsonNode>> get =
        (path, answer) ->
            server.get(path, guard.protect(context -> send(context, answer.apply(context))));
    get.accept(
        "/api/pipelines", context -> Json.object().set("pipelines", Json.texts(desks.keySet())));
    get.accept(PIPELINE, context -> desk(context).overview().set("run", runs.going(desk(context))));
    get.accept(
        PIPELINE + "/tables/{table}", context -> desk(context).table(context.pathParam("table")));
    get.accept(
        PIPELINE + "/tables/{table}/rows",
        context -> desk(context).sample(context.pathParam("table")));
    get.accept(PIPELINE + "/kpis", context -> desk(context).subjects());
    get.accept(
        PIPELINE + "/kpis/{subject}",
        context -> desk(context).figures(context.pathParam("subject"), context.queryParams("by")));
    get.accept(
        "/api/runs",
        context -> runs.list(named(Optional.ofNullable(context.queryParam("pipeline")))));
    get.accept(
        "/api/runs/{id}",
        context ->
            runs.find(
                context.pathParam("id"),
                context.queryParam("pipeline") == null
                    ? desks.values()
                    : List.of(named(Optional.ofNullable(context.queryParam("pipeline")))),
                patience(context)));
    server.get(PIPELINE + "/kpis/{subject}/csv", guard.protect(this::download));
    server.post("/api/runs", guard.protect(this::start));
    server.post(
        "/api/runs/{id}/stop",
        guard.protect(context -> send(context, runs.stop(context.pathParam("id")))));
    server.get(
        "/metrics",
        guard.protect(
            context -> {
              Metrics metrics = new Metrics();
              desks.values().forEach(desk -> desk.addTo(metrics));
              context.contentType(PrometheusTextFormatWriter.CONTENT_TYPE).result(metrics.text());
            }));
  }

  static void send(Context context, JsonNode json) {
    context.contentType("application/json").result(json.toString().getBytes(UTF_8));
  }

  private Desk desk(Context context) {
    return named(Optional.of(context.pathParam("pipeline")));
  }

  /** One that is served alone need not be named. */
  private Desk named(Optional<String> name) {
    if (name.isEmpty() && desks.size() > 1) {
      throw new Refused(
          400, "\"pipeline\" is needed.\nChoose from: " + String.join(", ", desks.keySet()) + ".");
    }
    String wanted = name.orElse(desks.keySet().iterator().next());
    return Optional.ofNullable(desks.get(wanted))
        .orElseThrow(() -> new Refused(404, Names.unknown("pipeline", wanted, desks.keySet())));
  }

  private static Duration patience(Context context) {
    String seconds = Objects.toString(context.queryParam("wait"), "0");
    if (!seconds.matches("\\d{1,4}") || Integer.parseInt(seconds) > MOST_SECONDS_TO_WAIT) {
      throw new Refused(
          400, "\"wait\" must be a number of seconds, up to %d.".formatted(MOST_SECONDS_TO_WAIT));
    }
    return Duration.ofSeconds(Integer.parseInt(seconds));
  }

  private void start(Context context) throws IOException {
    byte[] body = context.bodyInputStream().readNBytes(MOST_BYTES_OF_REQUEST + 1);
    if (body.length > MOST_BYTES_OF_REQUEST) {
      throw new Refused(413, "A request may have 64 KiB.");
    }
    RunOrder order = RunOrder.in(body);
    Runs.Started started = runs.start(named(order.pipeline()), order);
    send(context.status(started.isNew() ? 202 : 200), started.run());
  }

  /** By way of a file, so that a query which fails half-way gives no file that looks whole. */
  private void download(Context context) throws IOException {
    Path file = Files.createTempFile("weft-", ".csv");
    try {
      try (PrintWriter out = new PrintWriter(Files.newBufferedWriter(file))) {
        desk(context)
            .answer(
                context.pathParam("subject"),
                context.queryParams("by"),
                result -> ResultFormat.SPREADSHEET.print(result, out));
        if (out.checkError()) {
          throw new Failure(file + ": cannot be written.\n  Check the free space.");
        }
      }
      context
          .contentType("text/csv; charset=utf-8")
          .header("Content-Disposition", "attachment; filename=kpis.csv")
          .result(Files.newInputStream(file));
    } finally {
      Files.delete(file);
    }
  }
}
