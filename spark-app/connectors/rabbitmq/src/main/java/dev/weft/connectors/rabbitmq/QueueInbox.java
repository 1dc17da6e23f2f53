package dev.weft.connectors.rabbitmq;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.Channel;
import dev.weft.api.SourceException;
import dev.weft.api.connector.Inbox;
import dev.weft.api.connector.Subscription;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;

/** Takes batches that fit the heap, each while the one before is being committed. */
final class QueueInbox implements Inbox {
  private static final long BYTES_PER_BATCH =
      Math.min(256L << 20, Runtime.getRuntime().maxMemory() / 14);

  // The broker slows down with the messages that are unacknowledged. So a batch grows past this
  // only while the one before is being committed.
  private static final long ENOUGH_MESSAGES = 50_000;

  private static final int LARGEST_PREFETCH = 65_535;
  private static final int MOST_SILENT_ROUNDS = 5;

  private final Line line;
  private final Subscription subscription;
  private final SparkSession session;
  private final Queues queues;
  private final AtomicLong unacknowledged = new AtomicLong();
  private final Surplus surplus = new Surplus();
  private final Map<String, Long> left = new LinkedHashMap<>();
  // Nothing tells when messages that were given back are in their queue again.
  private final Set<String> undercounted = new HashSet<>();
  private Optional<CompletableFuture<Load>> ahead = Optional.empty();
  private Optional<Load> given = Optional.empty();
  private long usualBytes;
  // The first batch is small, so that Spark warms up while the broker sends the second.
  private long budget = BYTES_PER_BATCH / 20;
  private long enough = ENOUGH_MESSAGES;
  private volatile boolean isAwaited;
  private volatile boolean cancelled;

  QueueInbox(Line line, Subscription subscription, SparkSession session) {
    this.line = line;
    this.subscription = subscription;
    this.session = session;
    queues = new Queues(line, subscription);
    usualBytes = subscription.maxBytes();
  }

  @Override
  public Depth depth(String position) {
    return Line.ask(queues::depth);
  }

  @Override
  public long begin(String position, boolean acceptsLoss) {
    giveBack();
    cancelled = false;
    unacknowledged.set(0);
    surplus.forget();
    undercounted.clear();
    enough = ENOUGH_MESSAGES;
    Line.ask(
        () -> {
          if (subscription.topology().isPresent()) {
            queues.declare(subscription.topology().get());
          }
          for (String queue : subscription.queues()) {
            left.put(queue, queues.count(queue));
          }
          return true;
        });
    return left.values().stream().mapToLong(Long::longValue).sum();
  }

  @Override
  public Optional<Batch> next() {
    Optional<CompletableFuture<Load>> coming = ahead;
    ahead = Optional.empty();
    isAwaited = true;
    Optional<Load> load = coming.map(QueueInbox::await).filter(QueueInbox::isFilled);
    // The broker takes a while over an acknowledgement, and a batch that is ready need not wait.
    Optional<Load> closing = load.isPresent() ? given : Optional.empty();
    if (load.isEmpty()) {
      given.ifPresent(Load::closeChannels);
    }
    // A queue with a single active consumer sends nothing while the batch before is open.
    for (int round = 0;
        load.isEmpty() && left.values().stream().anyMatch(count -> count > 0);
        round++) {
      if (round == MOST_SILENT_ROUNDS) {
        throw new SourceException(
            SourceException.Kind.UNREADABLE,
            "queue",
            "has messages and delivers none.\n"
                + "Stop the other consumer, if the queue allows only one to be active.");
      }
      load = Optional.of(Line.ask(this::fetch)).filter(QueueInbox::isFilled);
    }
    if (load.isPresent()) {
      isAwaited = false;
      ahead =
          Optional.of(
              CompletableFuture.supplyAsync(
                  () -> {
                    closing.ifPresent(Load::closeChannels);
                    return Line.ask(this::fetch);
                  },
                  work -> {
                    Thread thread = new Thread(work, "weft-fetch");
                    thread.setDaemon(true);
                    thread.start();
                  }));
    }
    given = load;
    return load.map(batch -> batch);
  }

  /** One that is not has its channels closed. */
  private static boolean isFilled(Load load) {
    if (load.count() == 0) {
      load.closeChannels();
    }
    return load.count() > 0;
  }

  private static Load await(CompletableFuture<Load> coming) {
    try {
      return coming.join();
    } catch (CompletionException e) {
      throw ExceptionUtils.asRuntimeException(e.getCause());
    }
  }

  private Load fetch() throws IOException, TimeoutException, InterruptedException {
    Load load = new Load(queues, session, unacknowledged);
    boolean delivered = true;
    while (delivered && !isComplete(load)) {
      long step = load.count() < enough ? enough - load.count() : enough / 4;
      long fitting =
          Math.min(subscription.prefetch() - load.count(), Math.max(1, roomIn(load) / usualBytes));
      delivered = takeSome(load, (int) Math.min(step, fitting));
    }
    budget = BYTES_PER_BATCH;
    return load;
  }

  private boolean isComplete(Load load) {
    return load.count() >= subscription.prefetch()
        || roomIn(load) <= budget / 10
        || (isAwaited && load.count() >= enough);
  }

  private long roomIn(Load load) {
    return budget - load.bytes();
  }

  /** Prefetch counts messages and not bytes, so it follows the size of those that came last. */
  private boolean takeSome(Load load, int wanted)
      throws IOException, TimeoutException, InterruptedException {
    List<String> open =
        left.keySet().stream().filter(queue -> requireNonNull(left.get(queue)) > 0).toList();
    AtomicLong room = new AtomicLong(roomIn(load) + BYTES_PER_BATCH / 2);
    List<Tap> taps = new ArrayList<>();
    for (String queue : open) {
      if (cancelled) {
        throw new IOException("cancelled");
      }
      if (!undercounted.contains(queue)) {
        left.merge(queue, queues.count(queue), Math::min);
      }
      long share = Math.min(Math.max(1, wanted / open.size()), requireNonNull(left.get(queue)));
      for (long consumers = Math.min(share, subscription.consumers()); consumers > 0; consumers--) {
        int count = (int) Math.min(LARGEST_PREFETCH, share / consumers);
        taps.add(new Tap(load.channel(taps.size()), queue, count, room, surplus));
        share -= count;
      }
    }
    LongSummaryStatistics sizes = new LongSummaryStatistics();
    for (Tap tap : taps) {
      List<Message> taken = tap.finish();
      taken.forEach(message -> sizes.accept(message.weight()));
      for (Message message : withoutWorn(tap.getChannel(), taken)) {
        load.add(tap.getChannel(), message);
        left.merge(message.queue(), -1L, Long::sum);
      }
    }
    taps.stream().filter(Tap::metSilence).forEach(tap -> undercounted.remove(tap.queue()));
    // Each silence costs seconds, and a queue with a single active consumer has one in every batch.
    if (taps.stream().anyMatch(Tap::metSilence)) {
      enough = Long.MAX_VALUE;
    }
    taps.stream().filter(Tap::gaveBack).forEach(tap -> undercounted.add(tap.queue()));
    if (sizes.getCount() > 0) {
      usualBytes = room.get() > 0 ? (long) sizes.getAverage() : sizes.getMax();
    }
    return sizes.getCount() > 0;
  }

  /**
   * Each failed run returns its messages, and a quorum queue drops one that is returned too often.
   * So a message that is half-way to that limit gives its place to a copy.
   */
  private List<Message> withoutWorn(Channel channel, List<Message> taken)
      throws IOException, TimeoutException, InterruptedException {
    Predicate<Message> isWorn = message -> message.returns() * 2 >= subscription.deliveryLimit();
    List<Message> worn = taken.stream().filter(isWorn).toList();
    if (worn.isEmpty()) {
      return taken;
    }
    try (Line out = line.another()) {
      Sender sender = new Sender(out.channel());
      for (Message message : worn) {
        sender.forward(message, message.queue(), Map.of(), name -> false);
      }
      sender.requireDelivered();
    } catch (IOException full) {
      LoggerFactory.getLogger(QueueInbox.class)
          .warn("Messages keep their count of deliveries", full);
      return taken;
    }
    for (Message message : worn) {
      channel.basicAck(message.tag(), false);
    }
    return taken.stream().filter(isWorn.negate()).toList();
  }

  @Override
  public long unacknowledged() {
    return unacknowledged.get();
  }

  @Override
  public long replay() {
    return Line.ask(queues::replay);
  }

  @Override
  public void cancel() {
    cancelled = true;
    line.close();
  }

  private void giveBack() {
    cancel();
    ahead.ifPresent(coming -> coming.handle((load, error) -> true).join());
    given.ifPresent(Load::release);
    given = Optional.empty();
    ahead = Optional.empty();
    line.close();
  }

  @Override
  public void close() {
    giveBack();
  }
}
