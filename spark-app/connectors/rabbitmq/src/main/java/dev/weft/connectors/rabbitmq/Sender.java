package dev.weft.connectors.rabbitmq;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Return;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** Publishes persistent messages with confirms. */
final class Sender {
  private static final int MOST_UNCONFIRMED = 5_000;
  private static final int PERSISTENT = 2;

  private final Channel channel;
  private final AtomicLong returned = new AtomicLong();
  private volatile boolean refused;
  private int unconfirmed;

  Sender(Channel channel) throws IOException {
    this.channel = channel;
    channel.confirmSelect();
    channel.addReturnListener((Return message) -> returned.incrementAndGet());
    // The client counts a message as settled before it notes a refusal, so a wait can miss one.
    channel.addConfirmListener((tag, multiple) -> {}, (tag, multiple) -> refused = true);
  }

  void send(String exchange, String routingKey, AMQP.BasicProperties properties, byte[] body)
      throws IOException, InterruptedException, TimeoutException {
    channel.basicPublish(
        exchange, routingKey, true, properties.builder().deliveryMode(PERSISTENT).build(), body);
    if (++unconfirmed == MOST_UNCONFIRMED) {
      confirm();
    }
  }

  /** Sends a message on to a queue, without what would expire, refuse or fan out the copy. */
  void forward(Message message, String queue, Map<String, Object> more, Predicate<String> dropped)
      throws IOException, InterruptedException, TimeoutException {
    Map<String, Object> headers = new HashMap<>(message.headers());
    headers.keySet().removeIf(dropped.or(List.of("CC", Message.DELIVERY_COUNT)::contains));
    headers.putAll(more);
    if (message.isRedelivered()) {
      headers.put(Message.REDELIVERED_HEADER, true);
    }
    send(
        "",
        queue,
        message.properties().builder().headers(headers).expiration(null).userId(null).build(),
        message.body());
  }

  /** Gives how many of all messages so far reached no queue. */
  long confirm() throws IOException, InterruptedException, TimeoutException {
    if (!channel.waitForConfirms(Line.PATIENCE_MILLIS) || refused) {
      throw new IOException("a queue refused a message, as a full one does");
    }
    unconfirmed = 0;
    return returned.get();
  }

  void requireDelivered() throws IOException, InterruptedException, TimeoutException {
    if (confirm() > 0) {
      throw new IOException("a queue was deleted meanwhile");
    }
  }
}
