package dev.weft.source;

import java.util.regex.Pattern;

/** Tells whether a row can begin or stop meeting a {@code where} only by being written. */
final class PlainCondition {
  private static final Pattern PURE_CALL =
      Pattern.compile(
          "(?i)\\b(and|or|not|in|any|all|when|then|else|between|coalesce|nullif|lower|upper|trim|length|left|right|substring|abs|mod|cast)\\s*\\(");
  private static final Pattern OUTSIDE =
      Pattern.compile(
          "(?iU)[\\w\"`]\\s*\\(|@|\\b(select|table|current_\\w+|localtime\\w*|utc_\\w+|\\w*user|sysdate)\\b");
  private static final Pattern CLOCK_IN_TEXT =
      Pattern.compile("(?i)'[^']*\\b(now|today|tomorrow|yesterday)\\b");

  private PlainCondition() {}

  /** Any function that is not known to be pure counts against it. */
  static boolean holdsFor(String where, Dialect dialect) {
    String bare = where.replaceAll("(?s)" + dialect.quotedText(), "\"");
    return !CLOCK_IN_TEXT.matcher(where).find()
        && !OUTSIDE.matcher(PURE_CALL.matcher(bare).replaceAll("+(")).find();
  }
}
