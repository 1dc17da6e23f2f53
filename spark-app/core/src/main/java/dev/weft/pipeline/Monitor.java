package dev.weft.pipeline;

import java.net.URI;
import java.util.List;
import java.util.Optional;

/** Where metrics and messages go. The addresses are never shown, since they may hold a token. */
public record Monitor(
    Optional<Text> metricsFile,
    Optional<Text> pushgateway,
    Optional<Text> webhook,
    Optional<Text> openLineage,
    Optional<Text> openLineageToken) {
  static Monitor read(Section section) {
    section.allowOnly(
        List.of("metrics-file", "pushgateway", "webhook", "openlineage", "openlineage-token"));
    section.allowOnlyBeside("openlineage", List.of("openlineage-token"));
    return new Monitor(
        section.filled("metrics-file"),
        address(section, "pushgateway"),
        address(section, "webhook"),
        address(section, "openlineage"),
        section.filled("openlineage-token"));
  }

  /** Whether nothing needs the pipeline's health. */
  public boolean isEmpty() {
    return metricsFile.isEmpty() && pushgateway.isEmpty() && webhook.isEmpty();
  }

  private static Optional<Text> address(Section section, String key) {
    Optional<Text> written =
        section.filled(key).map(text -> new Text(text.value().strip(), text.place()));
    if (written.isPresent() && !isAddress(written.get().value())) {
      section.complain(
          key,
          "is not an address.\n"
              + "Write \"https://host/path\" or \"http://host:port\", with no user name.");
      return Optional.empty();
    }
    return written;
  }

  private static boolean isAddress(String text) {
    try {
      URI address = URI.create(text);
      return text.matches("https?://.*")
          && address.getHost() != null
          && address.getUserInfo() == null;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  @Override
  public String toString() {
    return "monitor";
  }
}
