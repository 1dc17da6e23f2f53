package dev.weft.pipeline;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A database to read, or a source of a plugin's type.
 *
 * @param properties what the driver is given: {@code options}, {@code user} and {@code password}
 * @param copy whether PostgreSQL is read with COPY
 */
public record Source(
    String name,
    Places places,
    String url,
    Map<String, String> properties,
    int maxConnections,
    OptionalInt maxRowsPerSecond,
    Duration stallTimeout,
    boolean copy,
    Optional<PluginUse> plugin) {
  public static final Duration DEFAULT_STALL_TIMEOUT = Duration.ofSeconds(10);
  public static final int DEFAULT_MAX_CONNECTIONS = 5;

  /** The name alone: the URL and the properties may hold a password. */
  @Override
  public String toString() {
    return name;
  }
}
