package dev.weft.pipeline;

import java.util.Map;

/** The settings that the file gives a plugin, as they are written. */
public record Given(Place place, Map<String, Text> values) {
  /** The names alone, since a value may be secret. */
  @Override
  public String toString() {
    return values.keySet().toString();
  }
}
