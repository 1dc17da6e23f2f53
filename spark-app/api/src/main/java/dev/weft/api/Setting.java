package dev.weft.api;

import java.util.List;
import java.util.Optional;

/**
 * One thing that a pipeline file may tell a plugin. Start with {@link #required} or {@link
 * #optional}.
 *
 * @param defaultValue as it would be written in the file
 * @param choices the only texts that are allowed; empty for any
 * @param secret whether Weft keeps the value out of all that it prints and stores
 */
public record Setting(
    String name,
    Type type,
    boolean isRequired,
    Optional<String> defaultValue,
    List<String> choices,
    boolean secret) {

  /**
   * The types of a pipeline's parameters, and {@code PATH}, which starts at the file's folder. A
   * change in what a calculator's or transformer's path holds rebuilds their tables.
   */
  public enum Type {
    TEXT,
    INT,
    DECIMAL,
    BOOL,
    DATE,
    PATH
  }

  public static Setting required(String name, Type type) {
    return new Setting(name, type, true, Optional.empty(), List.of(), false);
  }

  public static Setting optional(String name, Type type) {
    return new Setting(name, type, false, Optional.empty(), List.of(), false);
  }

  public Setting withDefault(String value) {
    return new Setting(name, type, false, Optional.of(value), choices, secret);
  }

  public Setting withChoices(String... allowed) {
    return new Setting(name, type, isRequired, defaultValue, List.of(allowed), secret);
  }

  public Setting asSecret() {
    return new Setting(name, type, isRequired, defaultValue, choices, true);
  }
}
