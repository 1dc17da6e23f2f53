package dev.weft.run;

import dev.weft.lake.Lease;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Pipeline;
import dev.weft.spark.Cancellation;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;

/**
 * Maintenance between the runs of a long-lived process, one table at a time so that none waits
 * long.
 */
public final class Tidying {
  private final Duration keep;
  private final Map<String, Visit> visits = new HashMap<>();

  /** {@code changedAt} is when the table was last found at another version. */
  private record Visit(Instant at, long version, Instant changedAt) {}

  /** {@code keep} is how long old versions stay readable. */
  public Tidying(Duration keep) {
    this.keep = keep;
  }

  /** Tidies the table that has waited longest, if one is due. */
  public void next(
      SparkSession session,
      Pipeline pipeline,
      Lease lease,
      Cancellation cancellation,
      Consumer<String> warnings) {
    Maintenance maintenance =
        new Maintenance(
            session, pipeline, new Maintenance.Options(keep, List.of(), false), cancellation);
    Instant now = Instant.now();
    List<String> labels = maintenance.everyLabel();
    visits.keySet().retainAll(labels);
    labels.forEach(label -> visits.putIfAbsent(label, new Visit(now, -1, now)));
    for (Map.Entry<String, Visit> table :
        visits.entrySet().stream()
            .sorted(Comparator.comparing(visit -> visit.getValue().at()))
            .toList()) {
      Visit last = table.getValue();
      if (last.at().plus(keep.dividedBy(2)).isAfter(now)) {
        return;
      }
      try {
        long version =
            maintenance
                .tableOf(lease.lake(), table.getKey())
                .latest()
                .map(TableVersion::version)
                .orElse(-1L);
        visits.put(
            table.getKey(),
            new Visit(now, version, version == last.version() ? last.changedAt() : now));
        // What a change leaves behind can go only once it is older than what is kept.
        if (version != last.version() || last.changedAt().plus(keep).isAfter(last.at())) {
          maintenance.tidy(lease, table.getKey());
          return;
        }
      } catch (Failure e) {
        visits.put(table.getKey(), new Visit(now, -1, now));
        if (!cancellation.isCancelled()) {
          warnings.accept("warning: not tidied: " + e.getMessage());
        }
        return;
      }
    }
  }
}
