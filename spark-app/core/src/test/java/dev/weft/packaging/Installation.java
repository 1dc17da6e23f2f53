package dev.weft.packaging;

import dev.weft.testing.Environment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Weft as an administrator leaves it: in a path with a space, not to be written, and behind a link
 * on the PATH of a user who is not root.
 */
record Installation(Path home, Path work) {
  /** {@code copy} is a shell command that fills the current folder. */
  static Installation of(Path folder, String copy) throws IOException, InterruptedException {
    Path home = Files.createDirectory(folder.resolve("my weft"));
    Path work = Files.createDirectory(folder.resolve("my work"));
    ProcessBuilder shell =
        new ProcessBuilder("bash", "-eo", "pipefail", "-c", copy + " && chmod -R a+rX,a-w .")
            .directory(home.toFile());
    shell.environment().put("PROJECT", Environment.PROJECT.toString());
    Environment.execute(shell);
    Files.createSymbolicLink(
        Files.createDirectory(work.resolve("bin")).resolve("weft"), home.resolve("bin/weft"));
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.setPosixFilePermissions(work, PosixFilePermissions.fromString("rwxrwxrwx"));
    return new Installation(home, work);
  }

  /** Runs a script to its end, and gives its standard output. */
  String shell(String script) throws IOException, InterruptedException {
    return Environment.execute(asUser(Map.of(), List.of("bash", "-ec", script)));
  }

  /** With no variable of the tests' own. */
  ProcessBuilder asUser(Map<String, String> variables, List<String> command) {
    List<String> line = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      line.addAll(List.of("runuser", "--user", "nobody", "--"));
    }
    line.addAll(
        List.of(
            "env",
            "-i",
            "HOME=" + work,
            "PATH=" + work.resolve("bin") + ":/usr/bin:/bin",
            "JAVA_HOME=" + System.getProperty("java.home"),
            "WEFT_JAVA_OPTIONS=-XX:TieredStopAtLevel=1"));
    variables.forEach((name, value) -> line.add(name + "=" + value));
    line.addAll(command);
    return new ProcessBuilder(line).directory(work.toFile());
  }
}
