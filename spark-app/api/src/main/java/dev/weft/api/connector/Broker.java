package dev.weft.api.connector;

import java.io.Serializable;
import java.util.Iterator;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** One kind of message broker. Weft decodes, stores and retries; a connector only carries bytes. */
public interface Broker extends Serializable {
  /** The {@code type} of its sources. */
  String type();

  /** Connects when it is first asked for something. */
  Inbox inbox(Address address, Subscription subscription, SparkSession session);

  /**
   * Returns once the broker has confirmed each message. With none, it only looks for the exchange.
   *
   * @return how many reached no queue
   */
  default long send(Address address, String exchange, Iterator<Outgoing> messages) {
    throw new UnsupportedOperationException(type());
  }

  /** Where the broker is, and how to log in. */
  record Address(String url, Map<String, String> properties) implements Serializable {
    @Override
    public String toString() {
      return "a broker";
    }
  }

  /** A JSON message for an exchange. */
  record Outgoing(String routingKey, String id, Map<String, Object> headers, String json) {}
}
