package dev.weft.script;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A program and all that it started. A process whose parent has died is no descendant any more, so
 * on Linux it is found by a variable that it inherited.
 */
final class ProcessTree {
  static final String VARIABLE = "WEFT_SCRIPT_ID";
  // Weft itself is cut off four seconds after it is told to stop.
  private static final Duration TIME_TO_END = Duration.ofSeconds(2);
  private static final Duration TIME_TO_DIE = Duration.ofSeconds(1);
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(50);

  private final String mark;
  private final Set<ProcessHandle> known = new HashSet<>();

  ProcessTree(ProcessHandle root, String id) {
    mark = VARIABLE + "=" + id + "\0";
    known.add(root);
  }

  /** Asks all to end, and then kills those that have not. */
  synchronized void end() {
    living().forEach(ProcessHandle::destroy);
    repeatWhileAnyLives(TIME_TO_END, process -> {});
    repeatWhileAnyLives(TIME_TO_DIE, ProcessHandle::destroyForcibly);
  }

  private void repeatWhileAnyLives(Duration limit, Consumer<ProcessHandle> action) {
    RetryPolicy<List<ProcessHandle>> policy =
        RetryPolicy.<List<ProcessHandle>>builder()
            .handleResultIf(left -> !left.isEmpty())
            .withDelay(BETWEEN_LOOKS)
            .withMaxDuration(limit)
            .withMaxRetries(-1)
            .build();
    Failsafe.with(policy)
        .get(
            () -> {
              List<ProcessHandle> left = living();
              left.forEach(action);
              return left;
            });
  }

  private List<ProcessHandle> living() {
    ProcessHandle.allProcesses().filter(this::isMarked).forEach(known::add);
    known.addAll(
        known.stream().filter(ProcessHandle::isAlive).flatMap(ProcessHandle::descendants).toList());
    return known.stream().filter(ProcessHandle::isAlive).toList();
  }

  private boolean isMarked(ProcessHandle process) {
    try {
      return Files.readString(
              Path.of("/proc", String.valueOf(process.pid()), "environ"), ISO_8859_1)
          .contains(mark);
    } catch (IOException notOursOrNotLinux) {
      return false;
    }
  }
}
