package dev.weft.connectors.kafka;

import dev.weft.api.connector.Broker;
import dev.weft.api.connector.Inbox;
import dev.weft.api.connector.Subscription;
import org.apache.spark.sql.SparkSession;

/** The connector's entry. */
public final class Kafka implements Broker {
  private static final long serialVersionUID = 1L;

  @Override
  public String type() {
    return "kafka";
  }

  @Override
  public Inbox inbox(Address address, Subscription subscription, SparkSession session) {
    return new TopicInbox(new Cluster(address), subscription, session);
  }
}
