package dev.weft.connectors.rabbitmq;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import dev.weft.api.connector.Broker;
import dev.weft.api.connector.Inbox;
import dev.weft.api.connector.Subscription;
import java.util.Iterator;
import org.apache.spark.sql.SparkSession;

/** The connector's entry. */
public final class RabbitMq implements Broker {
  private static final long serialVersionUID = 1L;

  @Override
  public String type() {
    return "rabbitmq";
  }

  @Override
  public Inbox inbox(Address address, Subscription subscription, SparkSession session) {
    return new QueueInbox(new Line(address), subscription, session);
  }

  @Override
  public long send(Address address, String exchange, Iterator<Outgoing> messages) {
    try (Line line = new Line(address)) {
      return Line.ask(
          () -> {
            Sender sender = new Sender(line.channel());
            line.channel().exchangeDeclarePassive(exchange);
            while (messages.hasNext()) {
              Outgoing message = messages.next();
              sender.send(
                  exchange,
                  message.routingKey(),
                  new AMQP.BasicProperties.Builder()
                      .contentType("application/json")
                      .messageId(message.id())
                      .headers(message.headers())
                      .build(),
                  message.json().getBytes(UTF_8));
            }
            return sender.confirm();
          });
    }
  }
}
