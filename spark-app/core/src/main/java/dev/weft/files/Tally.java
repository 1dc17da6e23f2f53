package dev.weft.files;

import dev.weft.files.Spellings.Habit;
import java.io.Serializable;
import java.util.EnumMap;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/** How the cells of one column read as one kind of value, under each of its two habits. */
final class Tally implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int LONGEST_SAMPLE = 60;

  /** The kinds of value that can be spelt in two ways. */
  enum Kind {
    NUMBER(
        Habit.DECIMAL_POINT,
        Habit.DECIMAL_COMMA,
        "decimal-mark",
        "Set decimal-mark = \".\" or \",\".",
        "\\p{Sc} ?[-−]?[\\d.,' ]+|[-−]?(\\p{Sc} ?)?\\d[\\d,' ]*([.,][\\d,]*)?"
            + " ?(\\p{Sc}|EUR|USD|GBP|CHF|CNY|RMB|元)|[-−]\\p{Sc}[\\d.,'"
            + " ]+|\\d[\\d.]*,\\d+|\\d[\\d,]*\\.\\d+"),
    DATE(
        Habit.DAY_FIRST,
        Habit.MONTH_FIRST,
        "date-format",
        "Set date-format = \"d/M/yyyy\" or \"M/d/yyyy\", as the file has it.",
        "(\\d\\d?|\\d{4})([./-])(\\d\\d?|\\p{L}{3})\\2(\\d\\d|\\d{4})([ T]\\d\\d?:.*)?");

    private final Habit first;
    private final Habit second;
    private final String key;
    private final String remedy;
    private final Pattern nearMiss;

    Kind(Habit first, Habit second, String key, String remedy, String nearMiss) {
      this.first = first;
      this.second = second;
      this.key = key;
      this.remedy = remedy;
      this.nearMiss = Pattern.compile(nearMiss);
    }

    static Optional<Kind> of(DataType type) {
      return type instanceof NumericType
          ? Optional.of(NUMBER)
          : Optional.of(DATE).filter(kind -> type instanceof DatetimeType);
    }
  }

  /** A cell to show in a message. */
  record Spot(long row, String text) implements Serializable {
    static Spot of(long row, Line.Cell cell) {
      return new Spot(
          row, StringUtils.abbreviate(cell.text(), LONGEST_SAMPLE).replaceAll("\\p{Cc}", " "));
    }
  }

  private final Kind kind;
  private final EnumMap<Habit, DataType> types = new EnumMap<>(Habit.class);
  private final EnumMap<Habit, Spot> proofs = new EnumMap<>(Habit.class);
  private @Nullable Spot ambiguous;
  private @Nullable Spot misfit;
  private long fitting;
  private long nearMisses;

  Tally(Kind kind) {
    this.kind = kind;
  }

  void add(long row, Line.Cell cell, Spellings spellings) {
    Object first = spellings.read(cell, kind.first);
    Object second = spellings.read(cell, kind.second);
    if (first == null && second == null) {
      misfit = misfit == null ? Spot.of(row, cell) : misfit;
      nearMisses +=
          cell.text().length() < LONGEST_SAMPLE && kind.nearMiss.matcher(cell.text()).matches()
              ? 1
              : 0;
      return;
    }
    fitting++;
    if (first == null || second == null) {
      proofs.computeIfAbsent(first == null ? kind.second : kind.first, habit -> Spot.of(row, cell));
    } else if (ambiguous == null && !first.equals(second)) {
      ambiguous = Spot.of(row, cell);
    }
    if (first != null) {
      types.merge(kind.first, CellTypes.of(first), CellTypes::holdingBoth);
    }
    if (second != null) {
      types.merge(kind.second, CellTypes.of(second), CellTypes::holdingBoth);
    }
  }

  /** The first cell that is none of this kind. */
  Optional<Spot> misfit() {
    return Optional.ofNullable(misfit);
  }

  /** The cells that are of this kind, or look meant to be. */
  long resembling() {
    return fitting + nearMisses;
  }

  /** The habits under which alone some cell can be read. */
  Set<Habit> proven() {
    return misfit == null ? proofs.keySet() : Set.of();
  }

  DataType typeUnder(Habit habit) {
    return types.getOrDefault(habit, DataTypes.NullType);
  }

  /**
   * Throws where the cells leave it open.
   *
   * @param inFile the habits that the file's columns prove
   */
  Habit habit(InputFile file, String column, Set<Habit> inFile) {
    Spot first = proofs.get(kind.first);
    Spot second = proofs.get(kind.second);
    if (first != null && second != null) {
      throw file.fault(
          second.row(),
          kind.key,
          "\"%s\" in \"%s\" is spelt unlike \"%s\" in row %d.\nSpell them alike, or keep them as text with types { \"%2$s\" = string }."
              .formatted(second.text(), column, first.text(), first.row()));
    } else if (first != null || second != null || ambiguous == null) {
      return second == null ? kind.first : kind.second;
    } else if (inFile.contains(kind.first) != inFile.contains(kind.second)) {
      return inFile.contains(kind.first) ? kind.first : kind.second;
    }
    throw file.fault(
        ambiguous.row(),
        kind.key,
        "\"%s\" in \"%s\" can be read in two ways.\n%s"
            .formatted(ambiguous.text(), column, kind.remedy));
  }
}
