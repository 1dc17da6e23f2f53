package dev.weft.pipeline;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One item of a table's {@code joins}. It has either {@code on} or {@code using}.
 *
 * @param salts for every key; empty to salt the keys that a sample shows to be hot
 */
public record Join(
    Text table,
    String alias,
    Type type,
    Optional<Text> on,
    List<Text> using,
    Optional<Text> pick,
    boolean many,
    OptionalInt salts) {
  /** Which unmatched rows a join keeps. */
  public enum Type {
    LEFT,
    INNER,
    RIGHT,
    FULL;

    public String label() {
      return Names.fold(name());
    }

    public boolean keepsUnmatchedEarlierRows() {
      return this == LEFT || this == FULL;
    }

    public boolean keepsUnmatchedJoinedRows() {
      return this == RIGHT || this == FULL;
    }
  }

  public Place place() {
    return table.place();
  }

  /** Whether the joined table's key becomes part of the result's key. */
  public boolean extendsKey() {
    return many || type.keepsUnmatchedJoinedRows();
  }

  /** What decides the rows, which salting does not. */
  public String meaning() {
    return List.of(table, alias, type, on, using, pick, many).toString();
  }
}
