package dev.weft.transform;

import dev.weft.spark.Staging;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A part of any table that has certain columns: the rows that are in one of some sets of values.
 */
public final class Region {
  public static final Region ALL = new Region(true, List.of());
  public static final Region NONE = new Region(false, List.of());

  private final boolean whole;
  private final List<Piece> pieces;

  private record Piece(KeySet values, List<String> columns) {}

  private Region(boolean whole, List<Piece> pieces) {
    this.whole = whole;
    this.pieces = pieces;
  }

  public static Region of(KeySet values, List<String> columns) {
    return values.isEmpty() ? NONE : new Region(false, List.of(new Piece(values, columns)));
  }

  public Region plus(Region other) {
    return whole || other.whole
        ? ALL
        : new Region(false, Stream.concat(pieces.stream(), other.pieces.stream()).toList());
  }

  /** Whether its rows are likely to fit in one task. */
  public boolean isOfFewValues() {
    return !whole
        && Staging.fitInOneTask(pieces.stream().mapToLong(piece -> piece.values().size()).sum());
  }

  /** Whether no row outside can agree in these columns with one that was made for the inside. */
  public boolean isDecidedBy(List<String> columns) {
    return whole
        || (!pieces.isEmpty()
            && pieces.stream().allMatch(piece -> columns.containsAll(piece.columns())));
  }

  public Dataset<Row> inside(Dataset<Row> rows) {
    List<Dataset<Row>> parts = new ArrayList<>();
    Dataset<Row> rest = rows;
    for (Piece piece : pieces) {
      parts.add(piece.values().restrict(rest, piece.columns()));
      rest = piece.values().exclude(rest, piece.columns());
    }
    return parts.stream().reduce(Dataset::union).orElseGet(() -> whole ? rows : rows.limit(0));
  }

  public Dataset<Row> outside(Dataset<Row> rows) {
    Dataset<Row> rest = whole ? rows.limit(0) : rows;
    for (Piece piece : pieces) {
      rest = piece.values().exclude(rest, piece.columns());
    }
    return rest;
  }
}
