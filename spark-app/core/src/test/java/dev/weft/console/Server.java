package dev.weft.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.testing.Background;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;

/** {@code weft serve} in this process, and a client of its API. */
final class Server implements AutoCloseable {
  static final String TOKEN = "the-token-of-the-tests";

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Background command;
  private final String address;

  Server(String... arguments) {
    command =
        new Background(
            Map.of("WEFT_TOKEN", TOKEN),
            ArrayUtils.addAll(new String[] {"serve", "--port=0"}, arguments));
    command.await(" and enter the token");
    address = StringUtils.substringBetween(command.output(), "Open ", " and");
  }

  String address() {
    return address;
  }

  HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(address + path))
        .header("Authorization", "Bearer " + TOKEN);
  }

  /** Gives the body of an answer with this status. */
  String send(HttpRequest.Builder request, int status) throws Exception {
    HttpResponse<String> response =
        client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    return response.body();
  }

  JsonNode get(String path, int status) throws Exception {
    return new ObjectMapper().readTree(send(request(path), status));
  }

  /** The body has single quotes for double ones. */
  JsonNode post(String path, String body, int status) throws Exception {
    return new ObjectMapper()
        .readTree(
            send(
                request(path).POST(HttpRequest.BodyPublishers.ofString(body.replace('\'', '"'))),
                status));
  }

  @Override
  public void close() {
    assertThat(command.stop()).as(command.output()).isZero();
    assertThat(command.output()).doesNotContain(TOKEN);
  }
}
