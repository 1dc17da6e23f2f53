package dev.weft.messages;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Environment;
import dev.weft.testing.OwnServer;
import dev.weft.testing.Project;
import dev.weft.testing.Rabbit;
import dev.weft.testing.WeftProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.apache.commons.lang3.ThreadUtils;
import org.apache.spark.sql.Encoders;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Continuous mode on queues, in a small heap, while it is killed and the broker restarts. */
@Tag("alone")
class QueueCrashTest {
  private static final int BLOWS_PER_ROUND = 3;
  private static final List<String> QUEUES = List.of("classic", "quorum");

  @TempDir Path folder;

  @Test
  void everyGoodMessageIsStoredOnceAndEveryBadOneIsKept() throws Exception {
    try (OwnServer server = OwnServer.broker("rabbitmq")) {
      Project project =
          new Project(folder)
              .write(
                  Rabbit.head(server)
                      + QUEUES.stream()
                          .map(
                              queue ->
                                  "bronze.%1$s { source = bus, queue = %1$s, declare.type = %1$s, schema = \"n BIGINT\", max-bytes = 1000, retry-delay = 2s }\n"
                                      .formatted(queue))
                          .collect(joining())
                      + "silver.both.union = [classic, quorum]")
              .run();
      AtomicBoolean done = new AtomicBoolean();
      CompletableFuture<Long> producer =
          CompletableFuture.supplyAsync(
              () -> produce(server, done), work -> new Thread(work).start());
      WeftProcess weft = start(project);
      try {
        SplittableRandom random = new SplittableRandom(11);
        for (int blow = 0; blow < BLOWS_PER_ROUND * Environment.rounds(); blow++) {
          weft.awaitProgress();
          Thread.sleep(random.nextInt(3_000));
          if (blow % 3 == 1) {
            weft.close();
            weft = start(project);
          } else {
            server.restart(blow % 3 == 0);
          }
        }
        weft.awaitProgress();
      } finally {
        done.set(true);
        weft.close();
      }
      long sent = producer.get();
      project.run().command("verify").exits(0);
      try (Rabbit rabbit = new Rabbit(server)) {
        for (String queue : QUEUES) {
          assertThat(
                  project
                      .table("bronze/" + queue)
                      .select("n")
                      .orderBy("n")
                      .as(Encoders.LONG())
                      .collectAsList())
              .as(queue)
              .isEqualTo(
                  LongStream.range(0, sent).filter(number -> !isBad(number)).boxed().toList());
          assertThat(
                  rabbit.read(queue + ".dead", true).stream()
                      .map(dead -> Long.valueOf(dead.getProps().getMessageId()))
                      .distinct()
                      .sorted()
                      .toList())
              .as(queue)
              .isEqualTo(LongStream.range(0, sent).filter(QueueCrashTest::isBad).boxed().toList());
          assertThat(rabbit.count(queue)).isZero();
        }
      }
    }
  }

  private static boolean isBad(long number) {
    return number % 25 == 0;
  }

  private WeftProcess start(Project project) throws IOException {
    return WeftProcess.start(
        folder,
        Map.of("WEFT_MEMORY", "2g"),
        "run",
        project.file().toString(),
        "--every=200ms",
        "--json");
  }

  /** Sends again what was not confirmed, as a real producer does. Gives how many it sent. */
  private static long produce(OwnServer server, AtomicBoolean done) {
    long number = 0;
    while (true) {
      try (Rabbit rabbit = new Rabbit(server)) {
        do {
          for (String queue : QUEUES) {
            rabbit.send(
                queue,
                String.valueOf(number),
                "{\"n\":"
                    + number
                    + (!isBad(number) ? "}" : number % 2 == 0 ? "" : " ".repeat(2_000) + "}"));
          }
          number++;
          Thread.sleep(20);
        } while (!done.get());
        return number;
      } catch (Exception restarting) {
        ThreadUtils.sleepQuietly(Duration.ofMillis(200));
      }
    }
  }
}
