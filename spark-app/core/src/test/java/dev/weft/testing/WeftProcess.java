package dev.weft.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;

/** bin/weft as a process of its own, which closing kills. */
public record WeftProcess(Process process, Path log) implements AutoCloseable {
  public static WeftProcess start(Path folder, Map<String, String> environment, String... arguments)
      throws IOException {

    ProcessBuilder weft =
        new ProcessBuilder(
            ArrayUtils.addFirst(arguments, Environment.PROJECT.resolve("bin/weft").toString()));
    weft.environment()
        .put("WEFT_JAVA_OPTIONS", Environment.QUICK_START + " -Djava.io.tmpdir=" + folder);
    weft.environment().putAll(environment);
    return start(folder, weft);
  }

  /** Starts a program that runs Weft. */
  public static WeftProcess start(Path folder, ProcessBuilder program) throws IOException {
    Path log = Files.createTempFile(folder, "weft", ".out");
    return new WeftProcess(
        program.redirectErrorStream(true).redirectOutput(log.toFile()).start(), log);
  }

  public void signal(String name) throws IOException, InterruptedException {
    Environment.execute(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()));
  }

  public int exitCode() throws IOException, InterruptedException {
    assertThat(process.waitFor(6, TimeUnit.MINUTES)).as(output()).isTrue();
    return process.exitValue();
  }

  /** Shows the output if the condition does not come true. */
  public void await(Callable<Boolean> condition) throws IOException {
    try {
      Environment.await(() -> condition.call() || !process.isAlive());
      assertThat(process.isAlive()).as("the process lives").isTrue();
    } catch (AssertionError e) {
      throw new AssertionError(StringUtils.right(output(), 6_000), e);
    }
  }

  /** Waits until one more run of {@code --every --json} has succeeded. */
  public void awaitProgress() throws IOException {
    int before = StringUtils.countMatches(output(), "\"succeeded\"");
    await(() -> StringUtils.countMatches(output(), "\"succeeded\"") > before);
  }

  public String output() throws IOException {
    return Files.readString(log);
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}
