package dev.weft.connectors.kafka;

import static java.util.stream.Collectors.joining;

import dev.weft.api.SourceException;
import dev.weft.connectors.kafka.Cluster.Span;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/**
 * By {@code topic/partition}, how far a table has read. A topic that is taken out of the file keeps
 * its entries, in case it comes back.
 *
 * @param isCatchingUp whether the records that follow may be stored already
 */
record Offsets(SortedMap<String, Next> partitions, boolean isCatchingUp) {
  private static final String CATCHING_UP = "? ";

  /** The first offset that is not read. */
  record Next(String topicId, long offset) {}

  static Offsets in(String position) {
    SortedMap<String, Next> partitions = new TreeMap<>();
    for (String entry : StringUtils.split(position.replace(CATCHING_UP, ""))) {
      String[] parts = entry.split(":", -1);
      partitions.put(parts[0], new Next(parts[1], Long.parseLong(parts[2])));
    }
    return new Offsets(partitions, position.startsWith(CATCHING_UP));
  }

  private static String nameOf(Span span) {
    return span.topic() + "/" + span.partition();
  }

  boolean knows(Span span) {
    return partitions.containsKey(nameOf(span));
  }

  Span unread(Span span, boolean acceptsLoss) {
    // A partition that was added since is unread from its very start.
    Next next =
        partitions.getOrDefault(
            nameOf(span),
            partitions.values().stream().anyMatch(known -> known.topicId().equals(span.topicId()))
                ? new Next(span.topicId(), 0)
                : null);
    if (next == null) {
      return span;
    }
    String loss;
    if (!next.topicId().equals(span.topicId())) {
      loss =
          "the topic %s was deleted and made anew, perhaps with records that were not read"
              .formatted(span.topic());
    } else if (next.offset() < span.first()) {
      loss =
          "Kafka's retention has removed offsets %d to %d of %s before they were read"
              .formatted(next.offset(), span.first() - 1, nameOf(span));
    } else if (next.offset() > span.endExclusive()) {
      // Its offsets would be given twice, so no flag can accept this.
      throw new SourceException(
          SourceException.Kind.UNREADABLE,
          "topic",
          "%s ends at offset %d, and was read up to %d.\nCheck whether Kafka has lost a replica. If it has, read the topic into a new table."
              .formatted(nameOf(span), span.endExclusive(), next.offset()));
    } else {
      return span.between(next.offset(), span.endExclusive());
    }
    if (!acceptsLoss) {
      throw new SourceException(
          SourceException.Kind.UNREADABLE,
          "topic",
          loss
              + ".\n"
              + "To go on without them, run once with --allow-shrink. The table keeps its rows.");
    }
    return span;
  }

  Offsets after(List<Span> read, boolean stillCatchingUp) {
    SortedMap<String, Next> moved = new TreeMap<>(partitions);
    read.forEach(span -> moved.put(nameOf(span), new Next(span.topicId(), span.endExclusive())));
    return new Offsets(moved, stillCatchingUp);
  }

  @Override
  public String toString() {
    return (isCatchingUp ? CATCHING_UP : "")
        + partitions.entrySet().stream()
            .map(
                entry ->
                    entry.getKey()
                        + ":"
                        + entry.getValue().topicId()
                        + ":"
                        + entry.getValue().offset())
            .collect(joining(" "));
  }
}
