package dev.weft.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Problems;
import dev.weft.testing.Database;
import dev.weft.testing.Database.Engine;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import dev.weft.testing.SharedSpark;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("alone")
class GentlenessTest {
  @TempDir Path folder;

  @Test
  void maxConnectionsHoldsAcrossTables() throws Exception {
    Database database = Database.postgres();
    String tables =
        IntStream.range(0, 6)
            .mapToObj(
                "bronze.t%d { source = db, query = \"SELECT pg_sleep(0.5)::text AS x\" }"
                    ::formatted)
            .collect(joining("\n"));
    Project project =
        new Project(folder).define(database, "sources.db.max-connections = 3\n" + tables);
    CompletableFuture<Project> run = CompletableFuture.supplyAsync(project::run);
    LongSummaryStatistics reading = new LongSummaryStatistics();
    Environment.await(
        () -> {
          reading.accept(database.weftSessions("xact_start IS NOT NULL"));
          return run.isDone();
        });
    run.get();
    assertThat(reading.getMax()).isEqualTo(3);
    Environment.await(() -> database.weftSessions("true") == 0);
  }

  @Test
  void oneLoginServesSeveralReadsEachInATransactionOfItsOwn() {
    Database database = Database.postgres();
    String read =
        "{ source = db, query = \"SELECT pg_backend_pid() AS pid, now()::text AS began\" }";
    Project project =
        new Project(folder)
            .define(
                database,
                "sources.db.max-connections = 2, bronze { a %1$s, b %1$s }".formatted(read))
            .run();

    Row first = project.table("bronze/a").first();
    Row second = project.table("bronze/b").first();
    assertThat(first.getInt(0)).isEqualTo(second.getInt(0));
    assertThat(first.getString(1)).isNotEqualTo(second.getString(1));
    Environment.await(() -> database.weftSessions("true") == 0);
  }

  @Test
  void aSpareConnectionThatTheServerDroppedIsPassedOver() throws Exception {
    Database database = Database.postgres();
    try (SpareLinks spares = new SpareLinks()) {
      Link sound = new Link(database.connect());
      Link dropped = new Link(database.connect());
      int pid = dropped.one(row -> row.getInt(1), "SELECT pg_backend_pid()");
      for (Link link : List.of(sound, dropped)) {
        link.connection().setAutoCommit(false);
        spares.keep(link);
      }
      database.execute("SELECT pg_terminate_backend(" + pid + ")");
      Environment.await(
          () -> database.number("SELECT count(*) FROM pg_stat_activity WHERE pid = " + pid) == 0);

      assertThat(spares.take()).containsSame(sound);
      assertThat(spares.take()).isEmpty();
      sound.close();
    }
  }

  @Test
  void connectionsRampUpAndRowsAreHeldToTheRate() {
    try (ConnectionGate gate =
        new ConnectionGate(SharedSpark.SESSION.sparkContext(), 4, List.of(), OptionalInt.of(1))) {
      assertThat(gate.enter(-1, 0, 1)).isInstanceOf(SpareLinks.class);
      assertThat(IntStream.range(2, 5).mapToObj(task -> gate.enter(-task, 0, task)).toList())
          .contains(ConnectionGate.WAIT);
      gate.takeRows(3_600);
      assertThat(Duration.ofNanos(gate.takeRows(1)))
          .isBetween(Duration.ofMinutes(59), Duration.ofMinutes(61));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  void aQueryCannotWrite(Engine engine) {
    Database database = engine.create(folder).execute("CREATE SEQUENCE s");
    String next = engine == Engine.POSTGRES ? "nextval('s')" : "nextval(s)";
    Project.Result result =
        new Project(folder)
            .define(database, "bronze.t { source = db, query = \"SELECT " + next + " AS n\" }")
            .command("run");
    assertThat(result.err()).containsPattern("(?i)read.only");
    assertThat(database.number("SELECT " + next)).isOne();
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  void aWrongPasswordIsAMistakeAndIsNotShown(Engine engine) {
    Database real = engine.create(folder);
    Project project =
        new Project(folder)
            .define(
                new Database(real.url(), real.user(), "wrong-secret"),
                "bronze { a { source = db, table = a }, b { source = db, table = b } }");
    String refusals =
        "SELECT variable_value FROM information_schema.global_status WHERE variable_name ="
            + " 'ACCESS_DENIED_ERRORS'";
    long before = engine == Engine.MARIADB ? real.number(refusals) : 0;
    assertThat(project.command("run").exits(2).err())
        .startsWith("p.conf:1: sources.db: the login was refused")
        .doesNotContain("wrong-secret")
        .hasLineCount(2);
    if (engine == Engine.MARIADB) {
      assertThat(real.number(refusals) - before).as("tried once").isOne();
    }
  }

  /** A pooler would hand such a setting on to the next program. */
  @Test
  void noSettingOutlastsATransactionOnPostgres() throws Exception {
    Project project = new Project(folder).define(Database.postgres(), "");
    Endpoint endpoint =
        new Endpoint(
            PipelineReader.read(project.file(), new Problems()).sources().get("db"),
            folder,
            ZoneId.of("Asia/Kolkata"));
    String settings =
        "SELECT concat_ws(' ', current_setting('transaction_read_only'),"
            + " current_setting('TimeZone'), current_setting('lock_timeout'))";
    try (Link link = endpoint.connect()) {
      String before = link.one(row -> row.getString(1), settings);
      endpoint.dialect().begin(link, Optional.empty());
      assertThat(link.<String>one(row -> row.getString(1), settings))
          .isEqualTo("on Asia/Kolkata 3s");
      link.connection().commit();
      assertThat(link.<String>one(row -> row.getString(1), settings))
          .isEqualTo(before)
          .startsWith("off ")
          .endsWith(" 0");
    }
  }

  @Test
  void aReaderGivesWayToALockOnMariaDb() throws Exception {
    Database database = Database.mariadb().execute("CREATE TABLE t (n INT)");
    Project project =
        new Project(folder).define(database, "bronze.t { source = db, table = t }, timeout = 2m");
    try (Connection writer = database.connect();
        Statement statement = writer.createStatement()) {
      statement.execute("LOCK TABLES t WRITE");
      assertThat(project.command("run").exits(1).err()).contains("Lock wait timeout");
    }
  }

  @Test
  void anUnreachableSourceFailsOnlyItsOwnTables() throws IOException {
    int closedPort;
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      closedPort = socket.getLocalPort();
    }
    Project project =
        new Project(folder)
            .define(
                Database.h2(),
                """
                sources.down.url = "jdbc:postgresql://127.0.0.1:%d/erp"
                bronze { lost { source = down, table = t }, fine { source = db, query = "SELECT 1 AS n" } }
                silver.after { from = lost, columns = [anything] }
                """
                    .formatted(closedPort));
    assertThat(project.command("check").exits(1).err())
        .startsWith("p.conf:2: sources.down: cannot reach the database");
    assertThat(project.command("run").exits(1).err())
        .contains(
            "sources.down: cannot reach the database", "silver.after: skipped: bronze.lost failed");
    assertThat(project.lines("bronze/fine")).containsExactly("1");
  }

  @Test
  void aPasswordIsInNoOutputAndInNoStoredFile() throws IOException {
    Database real = Database.postgres().execute("CREATE TABLE t AS SELECT 1 AS n");
    String secret = real.password();
    Project project =
        new Project(folder)
            .write(
                """
                name = test, lake = lake
                sources.a.url = "%1$s?user=weft&password=%2$s"
                sources.b { url = "%1$s", options { user = weft, password = "%2$s" } }
                bronze.t { source = a, table = t }
                bronze.echo { source = b, query = "SELECT (reverse('%3$s') || left('', n))::int AS n FROM t" }
                """
                    .formatted(real.url(), secret, StringUtils.reverse(secret)));
    Project.Result result = project.command("run", "--json").exits(1);
    assertThat(result.out() + result.err()).contains("***").doesNotContain(secret);
    assertThat(project.lines("system/runs").toString()).contains("***").doesNotContain(secret);
    try (Stream<Path> files =
        Stream.concat(Files.walk(folder.resolve("lake")), Stream.of(SharedSpark.LOG))) {
      assertThat(files.filter(Files::isRegularFile))
          .isNotEmpty()
          .allSatisfy(
              file ->
                  assertThat(new String(Files.readAllBytes(file), UTF_8).contains(secret))
                      .as(file.toString())
                      .isFalse());
    }
    assertThat(
            project
                .define(
                    new Database("jdbc:postgresql://weft:" + secret + "@127.0.0.1:x/erp", "", ""),
                    "bronze.t { source = db, table = t }")
                .command("check")
                .exits(2)
                .err())
        .doesNotContain(secret);
  }

  @Test
  void aCopyOfASplitWaitsWhileTheFirstIsNoSlowerThanUsual() throws InterruptedException {
    try (ConnectionGate gate =
        new ConnectionGate(SharedSpark.SESSION.sparkContext(), 4, List.of(), OptionalInt.empty())) {
      gate.enter(-1, 0, 1);
      Thread.sleep(1_000);
      assertThat(gate.enter(-2, 0, 2)).isInstanceOf(SpareLinks.class);
      gate.finish(-1, 0);

      assertThat(gate.enter(-3, 0, 2)).isEqualTo(ConnectionGate.WAIT);
      Environment.await(() -> gate.enter(-3, 0, 2) instanceof SpareLinks);
    }
  }
}
