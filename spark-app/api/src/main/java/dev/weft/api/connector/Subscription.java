package dev.weft.api.connector;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What one table asks of a broker.
 *
 * @param queues or topics
 * @param deadLetters the queue or topic for messages that cannot be read
 * @param prefetch the most messages in one batch
 * @param deliveryLimit after how many returns the broker gives a message up
 * @param topology what to declare; empty to use what exists
 */
public record Subscription(
    List<String> queues,
    String deadLetters,
    String versionHeader,
    int consumers,
    int prefetch,
    int maxBytes,
    int deliveryLimit,
    Optional<Topology> topology) {
  /** The queues as Weft declares them. Each is bound to the exchange, if one is named. */
  public record Topology(
      boolean quorum,
      OptionalInt maxPriority,
      Optional<Duration> ttl,
      OptionalInt maxLength,
      Optional<String> exchange,
      List<String> bindings) {}
}
