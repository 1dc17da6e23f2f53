package dev.weft.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A test's own connection to RabbitMQ. */
public final class Rabbit implements AutoCloseable {
  private final Connection connection;
  private final Channel channel;

  public Rabbit(OwnServer server) throws Exception {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri("amqp://weft:" + server.password() + "@" + server.address());
    factory.setAutomaticRecoveryEnabled(false);
    connection = factory.newConnection();
    channel = connection.createChannel();
    channel.confirmSelect();
  }

  /** The first line of a pipeline whose source is {@code bus}. */
  public static String head(OwnServer server) {
    return "name = test, lake = lake, sources.bus { type = rabbitmq, url = \"amqp://%s/\", user = weft, password = \"%s\" }\n"
        .formatted(server.address(), server.password());
  }

  public Channel channel() {
    return channel;
  }

  public void send(String queue, String id, String body) throws Exception {
    send("", queue, id, Map.of(), body.getBytes(UTF_8));
    confirm();
  }

  /** Does not wait for the confirm. */
  public void send(String exchange, String key, String id, Map<String, Object> headers, byte[] body)
      throws IOException {
    channel.basicPublish(
        exchange,
        key,
        new AMQP.BasicProperties.Builder().deliveryMode(2).messageId(id).headers(headers).build(),
        body);
  }

  public void confirm() throws Exception {
    channel.waitForConfirmsOrDie(30_000);
  }

  public long count(String queue) throws IOException {
    return channel.messageCount(queue);
  }

  /** Shows what a queue holds, and takes it only if it is told to. */
  public List<GetResponse> read(String queue, boolean takes) throws Exception {
    List<GetResponse> messages = new ArrayList<>();
    try (Channel own = connection.createChannel()) {
      for (GetResponse got = own.basicGet(queue, takes);
          got != null;
          got = own.basicGet(queue, takes)) {
        messages.add(got);
      }
    }
    Environment.await(() -> count(queue) == (takes ? 0 : messages.size()));
    return messages;
  }

  @Override
  public void close() {
    connection.abort();
  }
}
