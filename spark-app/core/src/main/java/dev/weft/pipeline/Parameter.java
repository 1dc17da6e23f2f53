package dev.weft.pipeline;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.Optional;

/** A typed value that SQL names as {@code :name}. */
public record Parameter(String name, Place place, Type type, Optional<Text> defaultValue) {
  /** The types of parameter, each of which reads its own text. */
  public enum Type {
    TEXT("any text"),
    INT("a whole number, such as 30"),
    DECIMAL("a number of at most 38 digits with a point and no separators, such as 0.05"),
    BOOL("true or false"),
    DATE("a date as year-month-day, such as 2026-01-31");

    private static final int MOST_DIGITS = 38;

    private final String form;

    Type(String form) {
      this.form = form;
    }

    /** Gives a String, Integer or Long, BigDecimal, Boolean or LocalDate. */
    public Object read(Text text) {
      String value = text.value().strip();
      try {
        return switch (this) {
          case TEXT -> text.value();
          case INT -> wholeNumber(Long.parseLong(value));
          case DECIMAL -> decimal(new BigDecimal(value));
          case BOOL -> bool(value);
          case DATE -> LocalDate.parse(value);
        };
      } catch (IllegalArgumentException | DateTimeParseException e) {
        throw new Mistake(
            text.place(),
            "\"%s\" is not of type %s.\nWrite %s.".formatted(text, Names.fold(name()), form));
      }
    }

    // As with a literal in SQL, since functions such as date_sub take no BIGINT.
    private static Object wholeNumber(long value) {
      if (value == (int) value) {
        return (int) value;
      }
      return value;
    }

    private static BigDecimal decimal(BigDecimal value) {
      long wholeDigits = Math.max((long) value.precision() - value.scale(), 0);
      if (wholeDigits + Math.max(value.scale(), 0) > MOST_DIGITS) {
        throw new IllegalArgumentException();
      }
      return value.scale() < 0 ? value.setScale(0, RoundingMode.UNNECESSARY) : value;
    }

    private static boolean bool(String value) {
      if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
        throw new IllegalArgumentException();
      }
      return Boolean.parseBoolean(value);
    }
  }
}
