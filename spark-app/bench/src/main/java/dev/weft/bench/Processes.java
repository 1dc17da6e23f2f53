package dev.weft.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Starts the contenders, all with the same heap and collector, and with these Spark settings. */
record Processes(
    Path home, Path scratch, String heap, Map<String, String> settings, boolean profilesWeft) {
  static final String HEAP = "8g";

  /** A process that has ended well. */
  record Finished(double seconds, String output, Path recording) {
    Contender.Result whole() throws IOException {
      return last(seconds);
    }

    /** For a process that times itself, to leave out its start-up. */
    Contender.Result printed() throws IOException {
      return last(Double.parseDouble(output.strip()));
    }

    Contender.Result last(double part) throws IOException {
      return new Contender.Result(part, Profile.describe(recording, part));
    }
  }

  Processes with(Map<String, String> others) {
    return new Processes(home, scratch, heap, others, profilesWeft);
  }

  Processes withHeap(String other) {
    return new Processes(home, scratch, other, settings, profilesWeft);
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
    return execute(
        command(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + home.resolve("bin/jvm.options"),
                "-XX:+UseParallelGC",
                "-Xmx" + heap),
            main,
            arguments),
        lake);
  }

  /** With the options that bin/weft gives Java. */
  Finished javaAsWeft(Class<?> main, String lake, String... arguments)
      throws IOException, InterruptedException {
    String common = home.resolve("bin/common.sh").toString();
    return execute(
        command(
            List.of("bash", "-c", "source \"$0\" && exec_java \"$@\"", common), main, arguments),
        lake);
  }

  /** The floor under what Weft has written to a lake since a time. */
  Finished replay(Path pipeline, String lake, Instant since, Replay.Pass pass, int rounds)
      throws IOException, InterruptedException {
    return javaAsWeft(
        Replay.class,
        lake,
        pipeline.toString(),
        lake,
        String.valueOf(since.toEpochMilli()),
        pass.name(),
        String.valueOf(rounds));
  }

  /** A run of Weft, with its floor. */
  Contender.Result weftOverFloor(Path pipeline, String lake, Replay.Pass pass)
      throws IOException, InterruptedException {
    Instant start = Instant.now();
    return weft(pipeline, lake).whole().over(replay(pipeline, lake, start, pass, 1).seconds());
  }

  private static List<String> command(List<String> java, Class<?> main, String... arguments) {
    return Stream.of(
            java,
            List.of("-cp", System.getProperty("java.class.path"), main.getName()),
            List.of(arguments))
        .flatMap(List::stream)
        .toList();
  }

  String launcher() {
    return home.resolve("bin/weft").toString();
  }

  private Path log() {
    return scratch.resolve("process.log");
  }

  /** Of the last process, if it was Weft's and profiled. */
  Path recording() {
    return scratch.resolve("profile.jfr");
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
    Files.deleteIfExists(recording());
    if (profilesWeft) {
      builder.environment().put("WEFT_JAVA_OPTIONS", Profile.javaOptions(recording()));
    }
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
    return new Finished((System.nanoTime() - start) / 1e9, output, recording());
  }
}
