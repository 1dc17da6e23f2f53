package dev.weft.connectors.rabbitmq;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/** A consumer that takes a set number of messages. The broker's prefetch keeps it to that. */
final class Tap extends DefaultConsumer {
  private static final long MILLIS_OF_SILENCE = 2_000;

  private final String queue;
  private final AtomicLong room;
  private final CountDownLatch full;
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private final List<Message> taken = new ArrayList<>();
  private final Surplus surplus;
  private final List<Long> tagsToGiveBack = new ArrayList<>();
  private final String tag;

  /** {@code room} is the bytes that may still be kept. What comes after that is given back. */
  Tap(Channel channel, String queue, int count, AtomicLong room, Surplus surplus)
      throws IOException {
    super(channel);
    this.queue = queue;
    this.room = room;
    this.surplus = surplus;
    full = new CountDownLatch(count);
    channel.basicQos(count);
    tag = channel.basicConsume(queue, false, this);
  }

  @Override
  public void handleDelivery(
      String consumer, Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
    Message message = surplus.recognise(new Message(queue, envelope, properties, body));
    if (room.getAndAdd(-message.weight()) > 0) {
      taken.add(message);
    } else {
      surplus.remember(message);
      tagsToGiveBack.add(message.tag());
    }
    full.countDown();
  }

  @Override
  public void handleCancelOk(String consumer) {
    ended.complete(true);
  }

  @Override
  public void handleCancel(String consumer) {
    ended.completeExceptionally(
        new IOException("the queue " + queue + " was deleted, or its node is down"));
  }

  @Override
  public void handleShutdownSignal(String consumer, ShutdownSignalException signal) {
    ended.completeExceptionally(signal);
  }

  String queue() {
    return queue;
  }

  boolean gaveBack() {
    return !tagsToGiveBack.isEmpty();
  }

  boolean metSilence() {
    return full.getCount() > 0;
  }

  /** Messages that were counted may have expired, or gone to another consumer. */
  List<Message> finish() throws IOException, InterruptedException, TimeoutException {
    long missing;
    do {
      missing = full.getCount();
    } while (!full.await(MILLIS_OF_SILENCE, TimeUnit.MILLISECONDS) && full.getCount() < missing);
    if (!ended.isDone()) {
      getChannel().basicCancel(tag);
    }
    try {
      ended.get(Line.PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw new IOException(e.getCause());
    }
    for (long extra : tagsToGiveBack) {
      getChannel().basicNack(extra, false, true);
    }
    return taken;
  }
}
