package dev.weft.pipeline;

import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** A {@code timeout}, of a table or of the whole run. */
public record TimeLimit(Duration duration, Text written) {
  /** What the user is told when it is reached. */
  public String reached() {
    return new Problem(
            written.place(),
            "stopped after %s.\nRaise the timeout, or look for what is slow in system.runs."
                .formatted(written))
        .toString();
  }

  /** Gives nothing without a unit: HOCON would take a bare number for milliseconds. */
  public static Optional<Duration> parse(String written) {
    try {
      return Optional.of(written)
          .filter(text -> text.matches("\\d[\\d.]*\\s*\\p{Alpha}+"))
          .map(text -> ConfigFactory.parseMap(Map.of("value", text)).getDuration("value"));
    } catch (ConfigException e) {
      return Optional.empty();
    }
  }
}
