package dev.weft.connectors.debezium;

import io.debezium.config.Configuration;
import io.debezium.spi.storage.OffsetStorageReader;
import io.debezium.spi.storage.OffsetStorageWriter;
import io.debezium.spi.storage.OffsetStore;
import io.debezium.spi.storage.OffsetStoreProvider;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Starts the engine where Weft says, and forgets how far it gets: positions live in the lake. */
public final class GivenOffset implements OffsetStoreProvider {
  static final String NAME = "weft";

  /** Begins the settings that make up the offset. All but {@code file} are numbers. */
  static final String PREFIX = "weft.offset.";

  @Override
  public String getName() {
    return NAME;
  }

  @Override
  public OffsetStore create(Configuration settings) {
    Map<String, Object> offset = new HashMap<>();
    settings
        .subset(PREFIX, true)
        .asMap()
        .forEach((key, value) -> offset.put(key, key.equals("file") ? value : Long.valueOf(value)));
    return new Store(offset);
  }

  private record Store(Map<String, Object> given)
      implements OffsetStore, OffsetStorageReader, OffsetStorageWriter {
    @Override
    public OffsetStorageReader createReader(String namespace) {
      return this;
    }

    @Override
    public OffsetStorageWriter createWriter(String namespace) {
      return this;
    }

    @Override
    public <T> Map<String, Object> offset(Map<String, T> partition) {
      return given;
    }

    @Override
    public void offset(Map<String, ?> partition, Map<String, ?> reached) {}

    @Override
    public <T> Map<Map<String, T>, Map<String, Object>> offsets(
        Collection<Map<String, T>> partitions) {
      return partitions.stream()
          .collect(Collectors.toMap(partition -> partition, partition -> given));
    }

    @Override
    public boolean beginFlush(long timeout, TimeUnit unit) {
      return false;
    }

    @Override
    public void cancelFlush() {}

    @Override
    public Future<Void> doFlush(Callback<Void> done) {
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Future<Void> set(Map<ByteBuffer, ByteBuffer> values, Callback<Void> done) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void configure(Configuration settings) {}

    @Override
    public void start() {}

    @Override
    public void stop() {}
  }
}
