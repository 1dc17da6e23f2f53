package dev.weft.source;

import static java.util.Objects.requireNonNull;

import dev.weft.api.connector.LogReader;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.lang3.StringUtils;

/**
 * The keys that the log shows for one table since its position. Past a limit it forgets them and
 * knows only that the table changed, so a transaction of any size fits in memory.
 */
final class Trail {
  // Beyond this, asking for each key costs more than a scan.
  private static final int MOST_KEYS = 50_000;

  private final List<SourceColumn> columns;
  private final LogReader.Position since;
  private final AtomicLong room;
  private final Set<List<String>> keys = new HashSet<>();
  private final Set<List<String>> pending = new HashSet<>();
  private Optional<String> blind = Optional.empty();
  private Optional<String> pendingBlind = Optional.empty();

  /** {@code room} is the characters that the keys of all tables may still take. */
  Trail(List<SourceColumn> columns, LogReader.Position since, AtomicLong room) {
    this.columns = columns;
    this.since = since;
    this.room = room;
  }

  void touch(Map<String, String> key) {
    if (blind.isPresent() || pendingBlind.isPresent()) {
      return;
    } else if (columns.isEmpty()
        || !columns.stream().allMatch(column -> key.containsKey(column.name()))) {
      loseSight(
          columns.isEmpty()
              ? "the log cannot name its rows"
              : "it was truncated, or the log lacks a key");
      return;
    }
    try {
      List<String> texts =
          columns.stream()
              .map(column -> canonical(column, requireNonNull(key.get(column.name()))))
              .toList();
      if (!keys.contains(texts)
          && pending.add(texts)
          && (room.addAndGet(-sizeOf(texts)) < 0 || keys.size() + pending.size() > MOST_KEYS)) {
        loseSight("the log has too many of its rows");
      }
    } catch (ExactValues.Inexact e) {
      loseSight("the log has a key that does not fit its type");
    }
  }

  void loseSight(String why) {
    pendingBlind = Optional.of(why);
    release(pending);
  }

  /** What was touched since the last call lies before this position. */
  void pass(LogReader.Position position) {
    if (position.compareTo(since) > 0) {
      keys.addAll(pending);
      pending.clear();
      blind = blind.or(() -> pendingBlind);
    }
    release(pending);
    pendingBlind = Optional.empty();
  }

  /** Why the keys are not known, if the table changed and they are not. */
  Optional<String> blindness() {
    return blind;
  }

  List<List<String>> keys() {
    return List.copyOf(keys);
  }

  List<SourceColumn> columns() {
    return columns;
  }

  private void release(Set<List<String>> dropped) {
    dropped.forEach(key -> room.addAndGet(sizeOf(key)));
    dropped.clear();
  }

  private static long sizeOf(List<String> key) {
    return key.stream().mapToLong(text -> 64 + text.length()).sum();
  }

  /** As the lake has it, so that one row has one key. */
  private static String canonical(SourceColumn column, String text) {
    boolean isPadded = List.of("bpchar", "char").contains(column.sourceType().name());
    return ExactValues.convert(isPadded ? StringUtils.stripEnd(text, " ") : text, column.type())
        .toString();
  }
}
