package dev.weft.connectors.rabbitmq;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.Channel;
import dev.weft.api.connector.Inbox;
import dev.weft.api.connector.Subscription;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;

/** One batch, with the channels that it came by: only they can acknowledge it. */
final class Load implements Inbox.Batch {
  // Each task carries its messages, and Spark refuses one above 128 MiB.
  private static final long BYTES_PER_TASK = 24 << 20;

  private final Queues queues;
  private final SparkSession session;
  private final AtomicLong unacknowledged;
  private final List<Channel> channels = new ArrayList<>();
  private final Map<Channel, Long> lastTags = new HashMap<>();
  private final Map<String, Message> byId = new LinkedHashMap<>();
  private long count;
  private long bytes;
  private boolean mayRepeat;

  Load(Queues queues, SparkSession session, AtomicLong unacknowledged) {
    this.queues = queues;
    this.session = session;
    this.unacknowledged = unacknowledged;
  }

  Channel channel(int number) throws IOException, TimeoutException {
    if (number == channels.size()) {
      channels.add(queues.line().channel());
    }
    return channels.get(number);
  }

  void add(Channel channel, Message message) {
    lastTags.put(channel, message.tag());
    byId.putIfAbsent(message.identity(), message);
    mayRepeat |= message.hasId() || message.isRedelivered();
    bytes += message.weight();
    count++;
    unacknowledged.incrementAndGet();
  }

  long count() {
    return count;
  }

  long bytes() {
    return bytes;
  }

  @Override
  public Dataset<Row> messages() {
    Subscription wanted = queues.subscription();
    int cores = session.sparkContext().defaultParallelism();
    int rounds = (int) (bytes / BYTES_PER_TASK / cores + 1);
    int tasks = bytes < BYTES_PER_TASK / 4 ? 1 : rounds * cores;
    List<List<Row>> parts = Stream.<List<Row>>generate(ArrayList::new).limit(tasks).toList();
    long packed = 0;
    for (Map.Entry<String, Message> entry : byId.entrySet()) {
      Message message = entry.getValue();
      parts
          .get((int) (packed * tasks / (bytes + 1)))
          .add(
              RowFactory.create(
                  entry.getKey(),
                  message.header(wanted.versionHeader()).orElse(null),
                  message.body().length > wanted.maxBytes() ? null : message.body(),
                  message.hasId() || message.isRedelivered()));
      packed += message.weight();
    }
    return Parcel.asRows(session, parts.stream().map(Parcel::new).toList());
  }

  @Override
  public boolean mayRepeat() {
    return mayRepeat;
  }

  @Override
  public void reject(Dataset<Row> reasons) {
    List<Row> rejected = reasons.collectAsList();
    try (Line out = queues.line().another()) {
      Line.ask(
          () -> {
            queues.provideDeadLetters();
            Sender sender = new Sender(out.channel());
            for (Row row : rejected) {
              Message message = requireNonNull(byId.get(row.getString(0)));
              sender.forward(
                  message,
                  queues.subscription().deadLetters(),
                  Map.of(
                      Inbox.REASON_HEADER, row.getString(1), Message.QUEUE_HEADER, message.queue()),
                  name -> false);
            }
            sender.requireDelivered();
            return true;
          });
    }
  }

  @Override
  public String position() {
    return "";
  }

  /** Closing a channel waits for the broker, and so shows an acknowledgement that came too late. */
  @Override
  public void acknowledge() {
    Line.ask(
        () -> {
          for (Channel channel : channels) {
            if (lastTags.containsKey(channel)) {
              channel.basicAck(lastTags.get(channel), true);
            }
            channel.close();
          }
          return unacknowledged.addAndGet(-count);
        });
    byId.clear();
  }
}
