package dev.weft.lake;

import java.util.Map;

/**
 * What a table's checks found when it was committed.
 *
 * @param hash of the checks that were applied
 * @param failing how many rows each check warns of, or a branch dropped; none with no rows
 * @param quarantineAttemptId the attempt that wrote, or was about to write, the matching quarantine
 */
public record Checked(String hash, Map<String, Long> failing, String quarantineAttemptId) {
  public static final Checked NONE = new Checked("", Map.of(), "");
}
