package dev.weft.lake;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.hadoop.net.NetUtils;

/**
 * The run that took a lease.
 *
 * @param processSpace tells the machine and container in which {@code pid} means something; empty
 *     if that is not known
 */
record Holder(String runId, String attemptId, String host, String processSpace, long pid) {
  static Holder inThisProcess(String runId) {
    return new Holder(
        runId,
        UUID.randomUUID().toString(),
        NetUtils.getLocalHostname(),
        ownProcessSpace(),
        ProcessHandle.current().pid());
  }

  boolean isSurelyDead() {
    return !processSpace.isEmpty()
        && processSpace.equals(ownProcessSpace())
        && ProcessHandle.of(pid).isEmpty();
  }

  // A host's name would not do: containers can share one, and cannot see each other's processes.
  private static String ownProcessSpace() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip()
          + " "
          + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
    } catch (IOException notLinux) {
      return "";
    }
  }

  boolean isThisProcess() {
    return pid == ProcessHandle.current().pid() && processSpace.equals(ownProcessSpace());
  }

  String process() {
    return "process %d on %s".formatted(pid, host);
  }

  @Override
  public String toString() {
    return "run %s (%s)".formatted(runId, process());
  }
}
