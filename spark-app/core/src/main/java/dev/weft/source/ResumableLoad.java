package dev.weft.source;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.api.Extractor;
import dev.weft.api.PartedLoad;
import dev.weft.api.SourceChanges;
import dev.weft.spark.Staging;
import dev.weft.transform.KeySet;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Reads a table's splits in order, a few at a time. A later run reads what lies beyond the last
 * bound that was reached, and then asks what has changed since each earlier run's moment.
 */
final class ResumableLoad implements PartedLoad {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final OpenTable source;
  private final Splits splits;
  private final int splitsPerPart;
  private final ChangeFinder finder;
  private final List<Reach> earlier;
  private final Staging staging;

  /** One run read up to this bound, at the moment of this position. */
  record Reach(String position, String order, List<Object> bound) {}

  private ResumableLoad(
      OpenTable source,
      Splits splits,
      int splitsPerPart,
      ChangeFinder finder,
      List<Reach> earlier,
      Staging staging) {
    this.source = source;
    this.splits = splits;
    this.splitsPerPart = splitsPerPart;
    this.finder = finder;
    this.earlier = earlier;
    this.staging = staging;
  }

  static Optional<PartedLoad> of(
      OpenTable source,
      Splits splits,
      int splitsPerPart,
      ChangeFinder finder,
      String progress,
      Staging staging) {
    List<Reach> earlier = reaches(progress);
    if (!earlier.stream()
        .allMatch(
            reach ->
                reach.order().equals(splits.order())
                    && finder.mendsSplitsReadAt(reach.position()))) {
      earlier = List.of();
    }
    boolean isWorthIt = splitsPerPart < splits.conditions().size() || !earlier.isEmpty();
    return isWorthIt && finder.mendsSplitsReadAt(finder.position())
        ? Optional.of(new ResumableLoad(source, splits, splitsPerPart, finder, earlier, staging))
        : Optional.empty();
  }

  @Override
  public boolean continues() {
    return !earlier.isEmpty();
  }

  @Override
  public List<Part> parts() {
    Fragment unread = SourceTable.EVERY_ROW;
    for (Reach reach : earlier) {
      unread = unread.plus(" AND ").plus(source.dialect().beyond(source.table(), reach.bound()));
    }
    String position = finder.position();
    List<Part> parts = new ArrayList<>();
    for (int start = 0; start < splits.conditions().size(); start += splitsPerPart) {
      int first = start;
      int last = start + splitsPerPart - 1;
      parts.add(
          new Part(
              source.only(split -> split >= first && split <= last).rows(unread),
              last < splits.bounds().size()
                  ? progress(new Reach(position, splits.order(), splits.bounds().get(last)))
                  : ""));
    }
    return parts;
  }

  /** A row may have changed and changed back, so each moment is asked about, not just the first. */
  @Override
  public Optional<Dataset<Row>> reconcile(Dataset<Row> staged) {
    Dataset<Row> rows = staged;
    OptionalLong expected = OptionalLong.empty();
    for (Reach reach : earlier) {
      Dataset<Row> copy = rows;
      SourceChanges changes =
          finder.since(new Extractor.Stored(reach.position(), copy.count(), () -> copy));
      if (changes instanceof SourceChanges.Unknown) {
        return Optional.empty();
      } else if (changes instanceof SourceChanges.Some some) {
        Dataset<Row> replaced = NoDeletesGuess.surelyReplacedBy(some);
        rows =
            KeySet.of(replaced, staging)
                .exclude(copy, List.of(replaced.columns()))
                .union(staging.keep(some.rows().rows()).rows());
        expected = some.rowsAfter();
      }
    }
    return expected.isEmpty() || expected.getAsLong() == rows.count()
        ? Optional.of(rows)
        : Optional.empty();
  }

  // Other values would not come back from JSON as they are.
  private String progress(Reach own) {
    return own.bound().stream()
            .allMatch(
                value ->
                    value instanceof String
                        || value instanceof Short
                        || value instanceof Integer
                        || value instanceof Long
                        || value instanceof BigInteger)
        ? JSON.valueToTree(Stream.concat(earlier.stream(), Stream.of(own)).toList()).toString()
        : "";
  }

  private static List<Reach> reaches(String progress) {
    try {
      return progress.isEmpty()
          ? List.of()
          : JSON.readValue(progress, new TypeReference<List<Reach>>() {});
    } catch (JsonProcessingException e) {
      return List.of();
    }
  }
}
