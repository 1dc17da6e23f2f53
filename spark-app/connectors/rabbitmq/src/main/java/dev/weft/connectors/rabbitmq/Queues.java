package dev.weft.connectors.rabbitmq;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import dev.weft.api.connector.Inbox;
import dev.weft.api.connector.Subscription;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeoutException;

/** A table's queues as the broker has them: declared, counted, and refilled from dead letters. */
record Queues(Line line, Subscription subscription) {
  private static final int MOST_REPLAYED_AT_ONCE = 500;

  /** What a declared queue drops goes to the dead letters, so that nothing vanishes. */
  void declare(Subscription.Topology topology) throws IOException, TimeoutException {
    String dead = subscription.deadLetters();
    Map<String, Object> arguments =
        new HashMap<>(
            Map.of(
                "x-dead-letter-exchange",
                dead,
                "x-overflow",
                "reject-publish",
                "x-queue-type",
                topology.quorum() ? "quorum" : "classic"));
    if (topology.quorum()) {
      arguments.put("x-delivery-limit", subscription.deliveryLimit());
      arguments.put("x-dead-letter-strategy", "at-least-once");
    }
    topology.maxPriority().ifPresent(most -> arguments.put("x-max-priority", most));
    topology.maxLength().ifPresent(most -> arguments.put("x-max-length", most));
    topology.ttl().ifPresent(time -> arguments.put("x-message-ttl", time.toMillis()));
    provideDeadLetters();
    try (Channel channel = line.channel()) {
      channel.exchangeDeclare(dead, "fanout", true);
      channel.queueBind(dead, dead, "");
      for (String queue : subscription.queues()) {
        channel.queueDeclare(queue, true, false, false, arguments);
        for (String binding : topology.bindings()) {
          channel.queueBind(queue, topology.exchange().orElseThrow(), binding);
        }
      }
    }
  }

  void provideDeadLetters() throws IOException, TimeoutException {
    if (countIfThere(subscription.deadLetters()).isEmpty()) {
      try (Channel channel = line.channel()) {
        boolean quorum = subscription.topology().filter(Subscription.Topology::quorum).isPresent();
        channel.queueDeclare(
            subscription.deadLetters(),
            true,
            false,
            false,
            quorum
                ? Map.of("x-queue-type", "quorum", "x-delivery-limit", Integer.MAX_VALUE)
                : Map.of());
      }
    }
  }

  Inbox.Depth depth() throws IOException, TimeoutException {
    long waiting = 0;
    for (String queue : subscription.queues()) {
      waiting += subscription.topology().isPresent() ? countIfThere(queue).orElse(0) : count(queue);
    }
    return new Inbox.Depth(waiting, countIfThere(subscription.deadLetters()).orElse(0));
  }

  long count(String queue) throws IOException, TimeoutException {
    Channel channel = line.channel();
    long count = channel.messageCount(queue);
    channel.close();
    return count;
  }

  private OptionalLong countIfThere(String queue) throws IOException, TimeoutException {
    try {
      return OptionalLong.of(count(queue));
    } catch (IOException e) {
      if (Line.isMissing(e)) {
        return OptionalLong.empty();
      }
      throw e;
    }
  }

  /** Leaves the dead letters of other queues, which may share the place. */
  long replay() throws IOException, TimeoutException, InterruptedException {
    long left = countIfThere(subscription.deadLetters()).orElse(0);
    long replayed = 0;
    try (Line out = line.another();
        Channel channel = line.channel()) {
      Sender sender = new Sender(out.channel());
      while (left > 0) {
        List<Long> sent = new ArrayList<>();
        for (; left > 0 && sent.size() < MOST_REPLAYED_AT_ONCE; left--) {
          GetResponse got = channel.basicGet(subscription.deadLetters(), false);
          if (got == null) {
            continue;
          }
          Message message =
              new Message(
                  subscription.deadLetters(), got.getEnvelope(), got.getProps(), got.getBody());
          Optional<String> origin = message.origin().filter(subscription.queues()::contains);
          if (origin.isPresent()) {
            sender.forward(
                message,
                origin.get(),
                Map.of(),
                name ->
                    name.equals(Inbox.REASON_HEADER)
                        || name.equals(Message.QUEUE_HEADER)
                        || name.matches("x-(first-|last-)?death.*"));
            sent.add(message.tag());
          }
        }
        sender.requireDelivered();
        for (long tag : sent) {
          channel.basicAck(tag, false);
        }
        replayed += sent.size();
      }
    }
    return replayed;
  }
}
