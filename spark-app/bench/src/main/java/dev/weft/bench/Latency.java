package dev.weft.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.app.Demo;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.function.Failable;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/**
 * The demo on PostgreSQL in continuous mode, under a writer that never pauses for long: the time
 * from each commit to the end of the run that brings it into every gold table.
 */
record Latency(Processes processes) {
  private static final Duration WARM_UP = Duration.ofMinutes(1);
  private static final Duration MEASURED = Duration.ofMinutes(3);
  private static final int ROUNDS_OF_FLOOR = 8;
  private static final List<String> TABLES =
      List.of(
          "plants",
          "suppliers",
          "materials",
          "requisitions",
          "orders",
          "requisition_lines",
          "receipts");
  private static final String PURCHASE =
      """
      INSERT INTO requisitions VALUES (%1$d, 'DE01', current_date, 'Maintenance');
      INSERT INTO orders VALUES (%1$d, 1002, current_date, 'EUR');
      INSERT INTO requisition_lines VALUES (%1$d, 10, 40010, 1000, 'ordered', %1$d, 0.37, current_date + 10);
      INSERT INTO receipts VALUES (%1$d, %1$d, 10, current_date, 400, 1)
      """;

  void run() throws Exception {
    Path folder = processes.scratch().resolve("latency");
    Demo.install(folder, LocalDate.now(ZoneOffset.UTC));
    Path pipeline =
        Files.writeString(
            folder.resolve("latency.conf"),
            "include \"demo.conf\"\n"
                + "sources.erp { url = ${BENCH_URL}\"?currentSchema=demo\", user = ${BENCH_USER},"
                + " password = ${BENCH_PASSWORD}, changes = log }");
    List<Long> commits = new CopyOnWriteArrayList<>();
    List<Long> arrivals = new ArrayList<>();
    Instant warm;
    try (Connection source = SourceData.connect()) {
      copyDemo(folder, source);
      Process weft =
          processes.start(
              List.of(processes.launcher(), "run", pipeline.toString(), "--every=1s", "--json"),
              "");
      try (BufferedReader runs = weft.inputReader(UTF_8)) {
        linesIn(runs.readLine());
        warm = Instant.now().plus(WARM_UP);
        Instant end = warm.plus(MEASURED);
        CompletableFuture<Void> writer =
            CompletableFuture.runAsync(Failable.asRunnable(() -> purchase(source, commits, end)));
        while (!writer.isDone() || arrivals.size() < commits.size()) {
          int lines = linesIn(runs.readLine());
          arrivals.addAll(Collections.nCopies(lines, System.nanoTime()));
        }
        writer.get();
      } finally {
        weft.destroy();
        weft.waitFor();
      }
    }
    String profile = Profile.describe(processes.recording(), (double) MEASURED.toSeconds());
    processes.execute(List.of(processes.launcher(), "verify", pipeline.toString()), "");
    processes.execute(List.of(processes.launcher(), "drop-slot", pipeline.toString()), "");
    Contender.Result floor =
        processes
            .replay(
                pipeline,
                folder.resolve("lake").toString(),
                warm,
                Replay.Pass.NONE,
                ROUNDS_OF_FLOOR)
            .printed();
    double[] seconds =
        IntStream.range(0, commits.size())
            .filter(index -> commits.get(index) - commits.get(0) > WARM_UP.toNanos())
            .mapToDouble(index -> (arrivals.get(index) - commits.get(index)) / 1e9)
            .sorted()
            .toArray();
    System.out.printf(
        Locale.ROOT,
        "latency (%d commits, tables verified)%n  median %.1f s, 95th percentile %.1f s, longest"
            + " %.1f s; floor of one run %.1f s  %s%n",
        seconds.length,
        seconds[seconds.length / 2],
        seconds[(int) Math.ceil(seconds.length * 0.95) - 1],
        seconds[seconds.length - 1],
        floor.seconds(),
        profile);
  }

  /** Each purchase is one more row of the lines. */
  private static int linesIn(@Nullable String json) throws IOException {
    JsonNode run = new ObjectMapper().readTree(Objects.toString(json, "{}"));
    if (!run.path("status").asText().equals("succeeded")) {
      throw new IllegalStateException("A run failed: " + json);
    }
    System.err.println("latency: a run took " + run.get("seconds") + " s");
    return run.get("tables")
        .valueStream()
        .filter(table -> table.get("name").asText().equals("lines"))
        .mapToInt(table -> table.get("inserted").asInt())
        .sum();
  }

  private static void purchase(Connection source, List<Long> commits, Instant end)
      throws SQLException, InterruptedException {
    SplittableRandom random = new SplittableRandom(1);
    try (Statement statement = source.createStatement()) {
      do {
        Thread.sleep(random.nextInt(3_000));
        statement.execute(PURCHASE.formatted(900_000 + commits.size()));
        commits.add(System.nanoTime());
      } while (Instant.now().isBefore(end));
    }
  }

  private static void copyDemo(Path folder, Connection source) throws IOException, SQLException {
    try (Connection demo = DriverManager.getConnection("jdbc:h2:" + folder.resolve("erp"));
        Statement reading = demo.createStatement();
        Statement writing = source.createStatement()) {
      writing.execute("CREATE SCHEMA demo; SET search_path = demo");
      writing.execute(
          IOUtils.resourceToString("/dev/weft/demo/schema.sql", UTF_8)
              .replace("DROP ALL OBJECTS;", ""));
      for (String table : TABLES) {
        Path csv = folder.resolve(table + ".csv");
        reading.execute(
            "CALL CSVWRITE('%s', 'SELECT * FROM \"%s\"', 'charset=UTF-8')".formatted(csv, table));
        try (InputStream rows = Files.newInputStream(csv)) {
          source
              .unwrap(PGConnection.class)
              .getCopyAPI()
              .copyIn("COPY " + table + " FROM STDIN (FORMAT csv, HEADER)", rows);
        }
      }
    }
  }
}
