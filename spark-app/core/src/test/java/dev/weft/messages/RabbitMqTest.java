package dev.weft.messages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.GetResponse;
import dev.weft.api.connector.Broker;
import dev.weft.api.connector.Inbox;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Messages;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Problems;
import dev.weft.plugin.Plugins;
import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.Environment;
import dev.weft.testing.OwnServer;
import dev.weft.testing.Project;
import dev.weft.testing.Rabbit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RabbitMqTest {
  private static OwnServer server;
  private static Rabbit rabbit;

  @TempDir Path folder;

  @BeforeAll
  static void start() throws Exception {
    server = OwnServer.broker("rabbitmq");
    rabbit = new Rabbit(server);
  }

  @AfterAll
  static void stop() throws IOException {
    if (server != null) {
      rabbit.close();
      server.close();
    }
  }

  private Project define(String body) {
    return new Project(folder).write(Rabbit.head(server) + body);
  }

  private static List<String> rows(Project project, String table) {
    return Cells.lines(project.table(table).drop(Messages.ID));
  }

  @Test
  void eachMessageIsStoredOnceOrIsADeadLetter() throws Exception {
    String table =
        "bronze.t { source = bus, queue = once, declare.max-priority = 3, max-bytes = 100, schema ="
            + " \"n %s\" }\n"
            + "kpis.total = \"sum(n)\"\n"
            + "gold.sums { from = t, kpis = [total] }\n"
            + "monitor.metrics-file = weft.prom";
    Project project = define(table.formatted("INT"));
    project.command("check").exits(0);
    project.run();
    rabbit.send("once", "a", "{\"n\":1}");
    rabbit.send("once", "a", "{\"n\":1}");
    rabbit.send("once", "a", "{\"n\":2}");
    rabbit.send("once", null, "{\"n\":4}");
    rabbit.send("once", null, "{\"n\":4}");
    rabbit.send("once", "b", "{\"n\":5000000000}");
    rabbit.send("once", "c", "{\"n\":8}" + " ".repeat(100));
    assertThat(project.command("plan").exits(0).out()).contains("7 messages waiting");
    assertThat(project.command("verify").exits(0).out()).contains("messages cannot be read again");
    assertThat(rabbit.count("once")).isEqualTo(7);

    assertThat(project.command("run").exits(0).out())
        .contains("bronze.t: 2 could not be read, and went to once.dead");
    assertThat(project.lines("gold/sums")).containsExactly("11");
    assertThat(
            rabbit.read("once.dead", false).stream()
                .map(dead -> dead.getProps().getHeaders().get("weft-reason").toString()))
        .containsExactlyInAnyOrder(
            "\"n\" holds 5000000000, which is no int", "it is larger than max-bytes, 100");
    assertThat(folder.resolve("weft_queues.prom"))
        .content()
        .contains("weft_queue_dead_messages{pipeline=\"test\",table=\"t\"} 2");
    assertThat(folder.resolve("weft_unacknowledged.prom"))
        .content()
        .contains("weft_queue_unacknowledged_messages{pipeline=\"test\",table=\"t\"} 0");

    rabbit.send("once", null, "{\"n\":4}");
    rabbit.read("once", false);
    rabbit.send("once", null, "{\"n\":4}");
    rabbit.send("once", "a", "{\"n\":1}");
    assertThat(project.command("run").exits(0).out()).contains("1 came again without a message-id");
    assertThat(project.lines("gold/sums")).containsExactly("15");
    long version = project.version("bronze/t");
    assertThat(project.outcomes()).containsEntry("t", "unchanged +0 ~0 -0: no message is waiting");
    assertThat(project.version("bronze/t")).isEqualTo(version);

    assertThat(define(table.formatted("BIGINT")).command("replay", "t").exits(0).out())
        .contains("Sent 2 back");
    project.run();
    assertThat(project.lines("gold/sums")).containsExactly("5000000015");
    assertThat(project.command("status").exits(0).out())
        .contains("0 messages waiting, 1 dead letter");
  }

  @Test
  void aRepeatIsFoundInAnEarlierBatchAndInAnEarlierRun() throws Exception {
    Project project =
        define(
            "bronze.t { source = bus, queue = again, declare {}, consumers = 1, prefetch = 2,"
                + " schema = \"n INT\" }");
    project.run();
    for (List<Integer> run : List.of(List.of(1, 2, 3, 4, 1, 5), List.of(6, 2, 7, 8, 3, 9, 6, 4))) {
      for (int n : run) {
        rabbit.send("again", "id-" + n, "{\"n\":" + n + "}");
      }
      project.run();
    }
    assertThat(rows(project, "bronze/t"))
        .containsExactlyInAnyOrder("1", "2", "3", "4", "5", "6", "7", "8", "9");
  }

  @Test
  void twinsThatOverflowABatchAreNoRepeats() throws Exception {
    Project project =
        define(
            "bronze.t { source = bus, queue = twins, declare {}, consumers = 1, schema = \"n INT\""
                + " }");
    project.run();
    // The small ones raise the prefetch, so far more large ones come than a batch has room for.
    for (int small = 0; small < 50; small++) {
      rabbit.send("twins", null, "{\"n\":0}");
    }
    for (int large = 0; large < 200; large++) {
      rabbit.send("twins", null, "{\"n\":1}" + " ".repeat(1_000_000));
    }
    assertThat(project.outcomes().get("t")).endsWith("250 messages taken");
    assertThat(project.table("bronze/t").where("n = 1").count()).isEqualTo(200);
  }

  @Test
  void nothingDiscardsStoredMessages() throws Exception {
    String table = "bronze.t { source = bus, queue = kept, declare {}, %s }";
    String two = "schema = \"id INT, n INT\"";
    Project project = define(table.formatted(two)).run();
    rabbit.send("kept", "a", "{\"id\":1,\"n\":1}");
    rabbit.send("kept", "b", "{\"id\":1,\"n\":2}");
    project.run("--full");
    project.byHand("bronze/t", "ALTER TABLE %s UNSET TBLPROPERTIES ('weft.bookkeeping')");
    project.run("--full");
    assertThat(rows(project, "bronze/t")).containsExactlyInAnyOrder("1|1", "1|2");

    assertThat(
            define(table.formatted("schema = \"id INT\"")).command("run", "--full").exits(2).err())
        .contains("no longer has the stored column \"n\"");
    assertThat(
            define(table.formatted("schema = \"id INT, n TINYINT\""))
                .command("run", "--full")
                .exits(2)
                .err())
        .contains("\"n\" is stored as int");
    assertThat(
            define(table.formatted(two + ", key = id, latest-by = n"))
                .command("run")
                .exits(1)
                .err())
        .contains("would leave 1 of 2 stored rows");
    Files.writeString(folder.resolve("t.csv"), "id,n\n1,1\n");
    assertThat(define("bronze.t.file = t.csv").command("run", "--full").exits(2).err())
        .contains("is in the lake with messages");

    define(
            table.formatted(
                "schema = \"id INT, n INT, more STRING\", exclude = id, rename.n = count"))
        .run();
    assertThat(Cells.lines(project.table("bronze/t").select("count", "more")))
        .containsExactlyInAnyOrder("1|NULL", "2|NULL");
  }

  @Test
  void theLatestOfEachKeyWinsWhicheverQueueAndBatchBringsIt() throws Exception {
    rabbit.channel().exchangeDeclare("spread", "x-consistent-hash", true);
    Project project =
        define(
                """
                bronze.t { source = bus, queue = [left, right], schema = "id INT, at INT", key = id, latest-by = at, consumers = 3, prefetch = 80
                  declare { type = quorum, exchange = spread, bindings = ["1"], ttl = 1h, max-length = 1000 } }
                """)
            .run();
    Map<Integer, Integer> latest = new HashMap<>();
    SplittableRandom random = new SplittableRandom(1);
    for (int number = 0; number < 200; number++) {
      int id = random.nextInt(20);
      int at = random.nextInt(1_000);
      latest.merge(id, at, Math::max);
      rabbit.send(
          "spread",
          "k" + number,
          null,
          Map.of(),
          "{\"id\":%d,\"at\":%d}".formatted(id, at).getBytes(UTF_8));
    }
    rabbit.confirm();
    assertThat(List.of(rabbit.count("left"), rabbit.count("right"))).doesNotContain(0L);
    project.run();
    assertThat(rows(project, "bronze/t"))
        .containsExactlyInAnyOrderElementsOf(
            latest.entrySet().stream().map(row -> row.getKey() + "|" + row.getValue()).toList());
    assertThat(rabbit.count("left") + rabbit.count("right")).isZero();
  }

  @Test
  void runsThatFailDoNotWearAMessageOut() throws Exception {
    Project project =
        define(
                "bronze.t { source = bus, queue = worn, schema = \"n INT\", delivery-limit = 2,"
                    + " declare.type = quorum }\n"
                    + "monitor.metrics-file = weft.prom")
            .run();
    rabbit.send("worn", null, "{\"n\":1}");
    project.byHand("bronze/t", "ALTER TABLE %s ADD CONSTRAINT none CHECK (n < 0)");
    for (int run = 0; run < 4; run++) {
      project.command("run").exits(1);
      Environment.await(() -> rabbit.count("worn") == 1);
    }
    project.command("status", "--notify");
    assertThat(folder.resolve("weft_unacknowledged.prom"))
        .content()
        .contains("weft_queue_unacknowledged_messages{pipeline=\"test\",table=\"t\"} 1");
    project.byHand("bronze/t", "ALTER TABLE %s DROP CONSTRAINT none");
    assertThat(rows(project.run(), "bronze/t")).containsExactly("1");
  }

  @Test
  void runsThatFailLeaveOneDeadLetter() throws Exception {
    Project project =
        define(
                "bronze.t { source = bus, queue = full, schema = \"n INT\", declare.type = classic"
                    + " }")
            .run();
    rabbit.send("full", null, "{\"n\":1}");
    rabbit.send("full", null, "broken");
    project.byHand("bronze/t", "ALTER TABLE %s ADD CONSTRAINT none CHECK (n < 0)");
    project.command("run").exits(1);
    Environment.await(() -> rabbit.count("full") == 2);
    project.byHand("bronze/t", "ALTER TABLE %s DROP CONSTRAINT none");
    assertThat(rows(project.run(), "bronze/t")).containsExactly("1");
    assertThat(rabbit.count("full.dead")).isOne();
  }

  @Test
  void aBacklogIsAppendedAndWhatFollowsStaysIncremental() throws Exception {
    rabbit
        .channel()
        .queueDeclare("backlog", true, false, false, Map.of("x-single-active-consumer", true));
    Project project =
        define(
            "bronze.t { source = bus, queue = backlog, schema = \"n BIGINT\", consumers = 1,"
                + " prefetch = 70000 }\n"
                + "kpis.total = \"sum(n)\"\n"
                + "gold.sums { from = t, by = \"n div 100000 AS part\", kpis = [total] }");
    long next = 0;
    for (int count : List.of(100_000, 20_000)) {
      for (int number = 0; number < count; number++) {
        rabbit.send(
            "", "backlog", "m" + next, Map.of(), ("{\"n\":" + next++ + "}").getBytes(UTF_8));
      }
      rabbit.confirm();
      assertThat(project.outcomes().get("sums"))
          .startsWith(count == 20_000 ? "incremental +1 ~0 -0" : "full");
    }
    assertThat(project.lines("gold/sums"))
        .containsExactlyInAnyOrder("0|4999950000", "1|2199990000");
    assertThat(project.lastChanges("bronze/t").where("_change_type = 'insert'").count())
        .isEqualTo(20_000);
  }

  @Test
  void aBatchGrowsLargeOnlyWhileNobodyWaitsForIt() throws Exception {
    Project project =
        define("bronze.t { source = bus, queue = paced, declare {}, schema = \"n INT\" }").run();
    int sent = 160_000;
    for (int n = 0; n < sent; n++) {
      rabbit.send("", "paced", "m" + n, Map.of(), ("{\"n\":" + n + "}").getBytes(UTF_8));
    }
    rabbit.confirm();
    Pipeline pipeline = PipelineReader.read(project.file(), new Problems());
    ClassLoader connector =
        Plugins.load(folder, Brokers.jarsFor(pipeline), new Problems()).classLoader();
    try (Inbox inbox =
        ServiceLoader.load(Broker.class, connector)
            .findFirst()
            .orElseThrow()
            .inbox(
                Brokers.addressOf(pipeline.sources().get("bus")),
                ((BronzeTable) pipeline.table("t").orElseThrow())
                    .messages()
                    .orElseThrow()
                    .subscription(),
                project.table("bronze/t").sparkSession())) {
      inbox.begin("", false);
      int first = acknowledgeNext(inbox);
      assertThat(acknowledgeNext(inbox)).isEqualTo(50_000);
      Environment.await(() -> rabbit.count("paced") == 0);
      assertThat(acknowledgeNext(inbox)).isEqualTo(sent - first - 50_000).isGreaterThan(50_000);
      assertThat(inbox.next()).isEmpty();
    }
  }

  private static int acknowledgeNext(Inbox inbox) {
    Inbox.Batch batch = inbox.next().orElseThrow();
    int size = batch.ids().orElseThrow().size();
    batch.acknowledge();
    return size;
  }

  @Test
  void changedRowsGoToAnExchange() throws Exception {
    Database database =
        Database.h2()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2),"
                    + " (3, 3)");
    Project project =
        define(
            database.asSource("db")
                + "\nbronze.t { source = db, table = t, publish { to = bus, exchange = news } }");
    assertThat(project.command("check").exits(2).err())
        .contains("bronze.t.publish", "no exchange 'news'");
    rabbit.channel().exchangeDeclare("news", "topic", true);
    rabbit.channel().queueDeclare("reader", true, false, false, Map.of());
    rabbit.channel().queueBind("reader", "news", "t.*");
    Callable<List<String>> news =
        () -> rabbit.read("reader", true).stream().map(RabbitMqTest::describe).sorted().toList();
    project.run();
    assertThat(news.call())
        .containsExactly("t.1 upsert {ID:1,N:1}", "t.2 upsert {ID:2,N:2}", "t.3 upsert {ID:3,N:3}");
    project.run();
    assertThat(news.call()).isEmpty();

    // A full queue beside it fails the sending, after the reader has had the row.
    rabbit
        .channel()
        .queueDeclare(
            "full", true, false, false, Map.of("x-max-length", 0, "x-overflow", "reject-publish"));
    rabbit.channel().queueBind("full", "news", "#");
    database.execute("UPDATE t SET n = 9 WHERE id = 1");
    assertThat(project.command("run").exits(1).err()).contains("a queue refused a message");
    assertThat(news.call()).containsOnly("t.1 upsert {ID:1,N:9}");
    rabbit.channel().queueDelete("full");
    database.execute("UPDATE t SET n = 1 WHERE id = 1; DELETE FROM t WHERE id = 2");
    project.run();
    assertThat(rabbit.read("reader", true).stream().map(RabbitMqTest::describe))
        .containsExactly("t.1 upsert {ID:1,N:9}", "t.2 delete {ID:2}", "t.1 upsert {ID:1,N:1}");
    project.command("maintain").exits(0);
    project.command("verify").exits(0);
  }

  @Test
  void readersHearThatTheirRowsAreVoidAfterANewKeyOrANewTable() throws Exception {
    Database database =
        Database.postgres()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, code text); INSERT INTO t VALUES (1, 'a')");
    rabbit.channel().exchangeDeclare("keys", "topic", true);
    rabbit.channel().queueDeclare("follower", true, false, false, Map.of());
    rabbit.channel().queueBind("follower", "keys", "g.*");
    String tables =
        database.asSource("db")
            + "\n"
            + "bronze.t { source = db, table = t }\n"
            + "gold.g { sql = \"SELECT %s FROM t WHERE %s\", key = [%s], publish { to = bus,"
            + " exchange = keys } }";
    List<GetResponse> heard = new ArrayList<>();
    for (List<String> shape :
        List.of(
            List.of("*", "id"),
            List.of("*", "code"),
            List.of("id AS k", "k"),
            List.of("code AS k", "k"))) {
      define(tables.formatted(shape.get(0), true, shape.get(1))).run();
      heard.addAll(rabbit.read("follower", true));
    }
    Project project = define(tables.formatted("code AS k", false, "k"));
    FileUtils.deleteDirectory(project.pathOf("gold/g").toFile());
    DeltaLog.clearCache();
    project.run();
    heard.addAll(rabbit.read("follower", true));

    assertThat(heard)
        .map(RabbitMqTest::describe)
        .containsExactly(
            "g.1 upsert {ID:1,CODE:A}",
            "g.a upsert {ID:1,CODE:A}",
            "g.1 upsert {K:1}",
            "g.a upsert {K:A}",
            "g.null empty {K:NULL}");
    assertThat(heard)
        .map(message -> message.getProps().getHeaders().get("weft-whole"))
        .containsOnly(true);
    assertThat(heard)
        .map(message -> message.getProps().getHeaders().get("weft-commit").toString())
        .doesNotHaveDuplicates();
  }

  private static String describe(GetResponse message) {
    return message.getEnvelope().getRoutingKey()
        + " "
        + message.getProps().getHeaders().get("weft-change")
        + " "
        + new String(message.getBody(), UTF_8).replace("\"", "").toUpperCase(Locale.ROOT);
  }

  @Test
  void mistakesHaveTheirPlaceAndShowNoPassword() throws Exception {
    String table = "bronze.t { source = bus, queue = missing, schema = \"n INT\" }\n";
    assertThat(define(table).command("check").exits(2).err())
        .contains("p.conf:2: bronze.t", "no queue 'missing'");
    assertThat(
            define(table + "sources.bus.password = not-this-one").command("check").exits(2).err())
        .contains("the login was refused")
        .doesNotContain("not-this-one");
    assertThat(
            define(table + "sources.bus.url = \"amqp://u:sec ret@127.0.0.1\"")
                .command("check")
                .exits(2)
                .err())
        .contains("is no address")
        .doesNotContain("sec ret");
    assertThat(
            define(
                    table
                        + "sources.bus.url = \"amqp://127.0.0.1:%d\""
                            .formatted(Environment.closedPort()))
                .command("run")
                .exits(1)
                .err())
        .contains("cannot reach the broker");
    assertThat(
            define(
                    table
                        + "bronze.u = ${bronze.t} { key = n, prefech = 1, checks.a.require = true"
                        + " }")
                .command("check")
                .exits(2)
                .err())
        .contains(
            "reads \"missing\" too",
            "needs \"latest-by\"",
            "Did you mean \"prefetch\"?",
            "Put the checks on a silver table");
    rabbit.channel().queueDeclare("other", true, false, false, Map.of());
    assertThat(
            define(table + "bronze.t { queue = other, declare.type = quorum }")
                .command("run")
                .exits(1)
                .err())
        .contains("bronze.t.declare", "Remove \"declare\"");
  }
}
