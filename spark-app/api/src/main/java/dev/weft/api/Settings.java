package dev.weft.api;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Map;
import java.util.TreeMap;

/** The checked values of a plugin's {@link Setting}s, defaults included. */
public final class Settings implements Serializable {
  public static final Settings NONE = new Settings(Map.of());

  private static final long serialVersionUID = 1L;

  private final TreeMap<String, String> values;

  /** Takes the values as they would be written in a pipeline file. */
  public Settings(Map<String, String> values) {
    this.values = new TreeMap<>(values);
  }

  /** False only for an optional setting without a default. */
  public boolean has(String name) {
    return values.containsKey(name);
  }

  /** Also gives a {@code PATH}, which is absolute. */
  public String text(String name) {
    String value = values.get(name);
    if (value == null) {
      throw new IllegalArgumentException("The setting has no value: " + name);
    }
    return value;
  }

  public long integer(String name) {
    return Long.parseLong(text(name).strip());
  }

  public BigDecimal decimal(String name) {
    return new BigDecimal(text(name).strip());
  }

  public boolean bool(String name) {
    return Boolean.parseBoolean(text(name).strip());
  }

  public LocalDate date(String name) {
    return LocalDate.parse(text(name).strip());
  }

  /** The names alone, since a value may be secret. */
  @Override
  public String toString() {
    return values.keySet().toString();
  }
}
