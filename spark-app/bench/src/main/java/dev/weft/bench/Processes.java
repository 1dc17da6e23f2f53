package dev.weft.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Starts the contenders, all with the same heap and collector, and with these Spark settings. */
record Processes(Path home, Path scratch, String heap, Map<String, String> settings) {
  static final String HEAP = "8g";

  /** A process that has ended well. */
  record Finished(double seconds, String output) {
    Contender.Result whole() {
      return Contender.Result.of(seconds);
    }

    /** For a process that times itself, to leave out its start-up. */
    Contender.Result printed() {
      return Contender.Result.of(Double.parseDouble(output.strip()));
    }
  }

  Processes with(Map<String, String> others) {
    return new Processes(home, scratch, heap, others);
  }

  Processes withHeap(String other) {
    return new Processes(home, scratch, other, settings);
  }

  Path workload() {
    return home.resolve("conf/benchmark.conf");
  }

  String jar() {
    return home.resolve("spark-app/core/target/weft.jar").toString();
  }

  Contender contender(String name, Contender.Work work) {
    return new Contender(name, scratch.resolve("lake-" + name).toString(), work);
  }

  Finished weft(Path pipeline, String lake, String... arguments)
      throws IOException, InterruptedException {
    return shown(
        execute(
            Stream.concat(
                    Stream.of(launcher(), "run", pipeline.toString()), Arrays.stream(arguments))
                .toList(),
            lake));
  }

  /** Weft on the master of bin/cluster. */
  Finished submit(String master, String lake, String... arguments)
      throws IOException, InterruptedException {
    Path python = home.resolve("target/python/bin");
    Stream<String> launch =
        Stream.of(
            "env",
            "PATH=" + python + ":" + System.getenv("PATH"),
            python.resolve("spark-submit").toString(),
            "--master",
            master,
            "--conf",
            "spark.driver.host=127.0.0.1",
            "--conf",
            "spark.ui.enabled=false",
            "--executor-memory",
            "2g",
            jar());
    return shown(execute(Stream.concat(launch, Arrays.stream(arguments)).toList(), lake));
  }

  private static Finished shown(Finished run) {
    System.err.print(run.output().indent(2));
    return run;
  }

  Finished java(Class<?> main, String lake, String... arguments)
      throws IOException, InterruptedException {
    Stream<String> launch =
        Stream.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "@" + home.resolve("bin/jvm.options"),
            "-XX:+UseParallelGC",
            "-Xmx" + heap,
            "-cp",
            System.getProperty("java.class.path"),
            main.getName());
    return execute(Stream.concat(launch, Arrays.stream(arguments)).toList(), lake);
  }

  String launcher() {
    return home.resolve("bin/weft").toString();
  }

  private Path log() {
    return scratch.resolve("process.log");
  }

  Process start(List<String> command, String lake) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(scratch.toFile()).redirectError(log().toFile());
    builder.environment().putAll(Map.of("BENCH_LAKE", lake, "WEFT_MEMORY", heap));
    builder
        .environment()
        .merge(
            "JAVA_TOOL_OPTIONS",
            settings.entrySet().stream().map(setting -> " -D" + setting).collect(joining()),
            String::concat);
    return builder.start();
  }

  Finished execute(List<String> command, String lake) throws IOException, InterruptedException {
    long start = System.nanoTime();
    Process process = start(command, lake);
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException(
          "A process failed:\n" + output + StringUtils.right(Files.readString(log()), 4_000));
    }
    return new Finished((System.nanoTime() - start) / 1e9, output);
  }
}
