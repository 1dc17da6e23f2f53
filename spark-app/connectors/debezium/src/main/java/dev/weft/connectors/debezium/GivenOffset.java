package dev.weft.connectors.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.debezium.config.Configuration;
import io.debezium.spi.storage.OffsetStore;
import io.debezium.spi.storage.OffsetStoreProvider;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Starts the engine where Weft says, and forgets how far it gets: positions live in the lake. */
public final class GivenOffset implements OffsetStoreProvider {
  static final String NAME = "weft";
  static final String SETTING = "weft.offset";

  @Override
  public String getName() {
    return NAME;
  }

  @Override
  public OffsetStore create(Configuration settings) {
    byte[] offset = settings.getString(SETTING).getBytes(UTF_8);
    return new OffsetStore() {
      @Override
      public void configure(Configuration ignored) {}

      @Override
      public void start() {}

      @Override
      public void stop() {}

      @Override
      public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
        return CompletableFuture.completedFuture(
            keys.stream().collect(toMap(key -> key, key -> ByteBuffer.wrap(offset))));
      }

      @Override
      public Future<Void> set(Map<ByteBuffer, ByteBuffer> values, Callback<Void> done) {
        done.onCompletion(null, null);
        return CompletableFuture.completedFuture(null);
      }
    };
  }
}
