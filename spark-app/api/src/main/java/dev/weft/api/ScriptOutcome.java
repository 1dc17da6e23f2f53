package dev.weft.api;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/**
 * What a run did with one script.
 *
 * @param reason why it failed or was skipped; empty if it succeeded
 * @param output the last lines that it printed, without secrets
 */
public record ScriptOutcome(
    String name, Status status, String reason, Duration duration, List<String> output) {

  /** Records and JSON hold these names in lower case. */
  public enum Status {
    SUCCEEDED,
    FAILED,
    SKIPPED;

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The script as {@code scripts.name}. */
  public String label() {
    return "scripts." + name;
  }
}
