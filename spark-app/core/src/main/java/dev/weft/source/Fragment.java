package dev.weft.source;

import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A piece of a source's SQL, and the values for its {@code ?} marks. */
record Fragment(String sql, List<Object> values) implements Serializable {
  static Fragment of(String sql) {
    return new Fragment(sql, List.of());
  }

  /** Replaces each {@code :name} that stands outside quotes and comments. */
  static Fragment bind(String sql, Dialect dialect, Function<String, Fragment> parameters) {
    Matcher token =
        Pattern.compile("(?sU)(?<![\\w:]):(?<parameter>[\\p{L}_]\\w*)|" + dialect.quotedText())
            .matcher(sql);
    Fragment bound = Fragment.of("");
    int copied = 0;
    while (token.find()) {
      String name = token.group("parameter");
      if (name != null) {
        bound = bound.plus(sql.substring(copied, token.start())).plus(parameters.apply(name));
        copied = token.end();
      }
    }
    return bound.plus(sql.substring(copied));
  }

  Fragment plus(String more) {
    return new Fragment(sql + more, values);
  }

  Fragment plus(Fragment more) {
    return new Fragment(
        sql + more.sql, Stream.concat(values.stream(), more.values.stream()).toList());
  }
}
