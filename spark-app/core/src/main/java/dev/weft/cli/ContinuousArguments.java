package dev.weft.cli;

import dev.weft.app.Continuous;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.TimeLimit;
import dev.weft.run.Maintenance;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The arguments that keep {@code run} going. */
final class ContinuousArguments {
  private static final Duration USUAL_KEEP = Duration.ofHours(1);

  @Option(
      names = "--every",
      paramLabel = "TIME",
      description = "Keep running, and look for changes this often, as in 10s.")
  private @Nullable String every;

  @Option(
      names = "--keep",
      paramLabel = "TIME",
      description = "With --every: how long old versions stay readable (default: 1h).")
  private @Nullable String keep;

  Optional<Continuous.Options> options() {
    if (every == null) {
      if (keep != null) {
        throw new Mistake(
            Place.argument("--keep"), "belongs to --every, which is not given.\nRemove it.");
      }
      return Optional.empty();
    }
    return Optional.of(
        new Continuous.Options(
            duration("--every", every), keep == null ? USUAL_KEEP : duration("--keep", keep)));
  }

  private static Duration duration(String option, String written) {
    return TimeLimit.parse(written)
        .filter(time -> time.toMillis() > 0 && time.compareTo(Maintenance.LONGEST_KEEP) <= 0)
        .orElseThrow(
            () ->
                new Mistake(
                    Place.argument(option),
                    "must be a duration with its unit, above 0 and up to 7d.\n"
                        + "Write it like 10s, 5m or 2h."));
  }
}
