package dev.weft.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.testing.Environment;
import dev.weft.testing.WeftProcess;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive of {@code mvn package}, which bin/test builds first. */
class ArchiveTest {
  private static final String TOKEN = "the-token-of-the-tests";
  private static final String VERSION = System.getProperty("weft.version");

  @TempDir static Path folder;
  private static Installation weft;
  private static String demo;

  @BeforeAll
  static void unpackAndRunTheDemo() throws Exception {
    weft =
        Installation.of(
            folder,
            "tar --strip-components 1 -xf \"$PROJECT\"/spark-app/archive/target/weft-"
                + VERSION
                + ".tar");
    demo = weft.shell("weft demo");
  }

  @Test
  void itRunsTheDemo() {
    assertThat(demo)
        .contains(
            "Norvik Industrial Supply",
            "16 tables merged",
            "\n  weft verify weft-demo/demo.conf\n");
    assertThat(weft.work().resolve("weft-demo/lake/gold/plant_overview/_delta_log")).isDirectory();
  }

  @Test
  void itHasItsVersionLicenceAndNotices() throws Exception {
    assertThat(weft.shell("weft --version")).isEqualTo("weft " + VERSION + "\n");
    assertThat(weft.home().resolve("LICENSE")).content().contains("Apache License");
    assertThat(weft.home().resolve("THIRD-PARTY.txt"))
        .content()
        .contains(
            "spark-sql_2.13",
            "delta-spark",
            "debezium-embedded",
            "amqp-client",
            "(LGPL-2.1-or-later) mariadb-java-client")
        .doesNotContain("junit");
    assertThat(weft.home().resolve("dags/weft_dags.py")).exists();
  }

  @Test
  void javasOwnWarningsStayOutOfTheResults() throws Exception {
    assertThat(weft.shell("WEFT_JAVA_OPTIONS='-Xmx1g -Xmn2g' weft --version 2>warnings"))
        .isEqualTo("weft " + VERSION + "\n");
    assertThat(weft.work().resolve("warnings")).content().contains("[warning]");
  }

  @Test
  void theShellCompletesCommandsAndOptions() throws Exception {
    assertThat(
            weft.shell(
                    """
                    set +e; source <(weft completion)
                    offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMP_LINE="$*"; _complete_weft; echo "${COMPREPLY[*]}"; }
                    offer weft ver; offer weft run --fu
                    """)
                .lines()
                .map(String::strip))
        .containsExactly("verify", "--full");
  }

  @Test
  void helpAndASyntaxErrorAnswerWithoutSpark() throws Exception {
    Files.writeString(weft.work().resolve("broken.conf"), "name = broken\nbronze { lines");
    assertThat(
            weft.shell(
                "export WEFT_JAVA_OPTIONS=-Xlog:class+load; weft --help; weft run broken.conf 2>&1"
                    + " || echo exit $?"))
        .contains("Usage: weft", "broken.conf:2", "exit 2", "dev.weft.pipeline.PipelineReader ")
        .doesNotContain("org.apache.spark.SparkContext ");
  }

  @Test
  void itFindsItsConnectors() throws Exception {
    Files.writeString(
        weft.work().resolve("queue.conf"),
        """
        name = queue, lake = lake, sources.bus { type = rabbitmq, url = "amqp://127.0.0.1:%d" }
        bronze.scans { source = bus, queue = scans, schema = "id BIGINT" }
        """
            .formatted(Environment.closedPort()));
    assertThat(weft.shell("weft check queue.conf 2>&1 || true"))
        .contains("cannot reach the broker");
  }

  /**
   * No container runs: the service's command does, with each mount's source in the place of its
   * target.
   */
  @Test
  void composeIsValidAndItsCommandServesTheDemo() throws Exception {
    Path project = Files.createDirectory(weft.work().resolve("service"));
    Files.copy(weft.home().resolve("compose.yaml"), project.resolve("compose.yaml"));
    Files.writeString(
        project.resolve(".env"),
        Files.readString(weft.home().resolve(".env.example"))
            .replace("WEFT_TOKEN=", "WEFT_TOKEN=" + TOKEN));
    JsonNode service =
        new ObjectMapper()
            .readTree(
                Environment.execute(
                    new ProcessBuilder(
                            Environment.require("WEFT_TEST_COMPOSE"), "config", "--format", "json")
                        .directory(project.toFile())))
            .at("/services/weft");
    assertThat(
            service
                .get("volumes")
                .valueStream()
                .map(
                    mount ->
                        mount.get("source").asText().replace(project.toString(), ".")
                            + " "
                            + mount.get("target").asText()))
        .contains(
            ". /opt/weft",
            "./conf /work/conf",
            "./plugins /opt/weft/plugins",
            "./weft-demo /work/weft-demo");
    FileUtils.copyDirectory(
        weft.home().resolve("conf").toFile(), weft.work().resolve("conf").toFile());
    String port = String.valueOf(Environment.closedPort());
    Map<String, String> onThisMachine =
        Map.of(
            "/opt/weft/bin/weft",
            weft.home() + "/bin/weft",
            "0.0.0.0",
            "127.0.0.1",
            service.at("/ports/0/target").asText(),
            port);
    try (WeftProcess server =
        WeftProcess.start(
            weft.work(),
            weft.asUser(
                service
                    .get("environment")
                    .propertyStream()
                    .collect(
                        Collectors.toMap(
                            Map.Entry::getKey, variable -> variable.getValue().asText())),
                service
                    .get("command")
                    .valueStream()
                    .map(JsonNode::asText)
                    .map(word -> onThisMachine.getOrDefault(word, word))
                    .toList()))) {
      server.await(() -> server.output().contains("Serving until"));
      HttpRequest request =
          HttpRequest.newBuilder(
                  URI.create(
                      "http://127.0.0.1:" + port + "/api/pipelines/demo/tables/plant_overview"))
              .header("Authorization", "Bearer " + TOKEN)
              .build();
      assertThat(
              new ObjectMapper()
                  .readTree(
                      HttpClient.newHttpClient()
                          .send(request, HttpResponse.BodyHandlers.ofString())
                          .body())
                  .findValuesAsText("rows"))
          .contains("4");
    }
  }
}
