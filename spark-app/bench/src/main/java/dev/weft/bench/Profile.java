package dev.weft.bench;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** Whose work kept the machine's processors busy, from a Flight Recorder's file. */
final class Profile {
  private static final String SPARK = "Spark";

  // A sample belongs to the innermost of these on its stack, so each pays for its use of the JDK.
  private static final Map<String, List<String>> PACKAGES =
      Map.of(
          "Parquet",
          List.of(
              "dev.weft.parquet.",
              "org.apache.parquet.",
              "org.apache.spark.sql.execution.datasources.parquet."),
          "loading and generating classes",
          List.of("java.lang.ClassLoader", "org.codehaus."),
          "clients",
          List.of("org.postgresql.", "com.rabbitmq.", "io.debezium.", "org.apache.kafka."));

  private final List<RecordedEvent> events;

  private Profile(List<RecordedEvent> events) {
    this.events = events;
  }

  static String javaOptions(Path recording) {
    return "-Xlog:jfr+startup=off:stderr -XX:StartFlightRecording=settings=none,filename="
        + recording
        + ",+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=10ms"
        + ",+jdk.GarbageCollection#enabled=true"
        + ",+jdk.CPULoad#enabled=true,+jdk.CPULoad#period=250ms"
        + ",+jdk.ThreadCPULoad#enabled=true,+jdk.ThreadCPULoad#period=250ms";
  }

  /** Of the recording's last seconds; empty without a recording. */
  static String describe(Path recording, double seconds) throws IOException {
    if (!Files.exists(recording)) {
      return "";
    }
    List<RecordedEvent> all = RecordingFile.readAllEvents(recording);
    Instant start =
        all.stream()
            .map(RecordedEvent::getStartTime)
            .max(Comparator.naturalOrder())
            .orElseThrow()
            .minusMillis(Math.round(seconds * 1000));
    return new Profile(all.stream().filter(event -> event.getStartTime().isAfter(start)).toList())
        .text(seconds);
  }

  private String text(double seconds) {
    double machine = meanLoad("jdk.CPULoad", event -> event.getFloat("machineTotal"));
    double process =
        meanLoad("jdk.CPULoad", event -> event.getFloat("jvmUser") + event.getFloat("jvmSystem"));
    double compiler = meanLoad("jdk.ThreadCPULoad", event -> isCompiler(event) ? load(event) : 0);
    // The parallel collector has all cores while it pauses. The loads of all threads cannot be
    // added up instead, since one that ends reports its last moments as a whole beat.
    double collector =
        of("jdk.GarbageCollection").mapToLong(pause -> pause.getDuration().toMillis()).sum()
            / (1000 * seconds);
    double sampled = process - compiler - collector;

    Map<String, Double> shares = new HashMap<>();
    shares.put("unused", 1 - machine);
    shares.put("other processes", machine - process);
    shares.put("Java's compiler", compiler);
    shares.put("Java's collector", collector);
    long samples = of("jdk.ExecutionSample").count();
    of("jdk.ExecutionSample")
        .collect(groupingBy(Profile::owner, counting()))
        .forEach((owner, count) -> shares.put(owner, sampled * count / samples));
    return shares.entrySet().stream()
        .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
        .map(
            share ->
                String.format(Locale.ROOT, "%s %.0f%%", share.getKey(), 100 * share.getValue()))
        .collect(joining(", "));
  }

  /** Both kinds of load are taken at the same beat, as parts of the whole machine. */
  private double meanLoad(String type, ToDoubleFunction<RecordedEvent> load) {
    return of(type).mapToDouble(load).sum() / of("jdk.CPULoad").count();
  }

  private Stream<RecordedEvent> of(String type) {
    return events.stream().filter(event -> event.getEventType().getName().equals(type));
  }

  private static double load(RecordedEvent thread) {
    return thread.getFloat("user") + thread.getFloat("system");
  }

  private static boolean isCompiler(RecordedEvent event) {
    return String.valueOf(event.getThread().getJavaName()).contains("CompilerThread");
  }

  private static String owner(RecordedEvent sample) {
    String owner =
        sample.getStackTrace().getFrames().stream()
            .flatMap(frame -> owner(frame.getMethod().getType().getName()).stream())
            .findFirst()
            .orElse(SPARK);
    boolean inTask = sample.getThread("sampledThread").getJavaName().startsWith("Executor task");
    return owner.equals(SPARK) ? (inTask ? "Spark's tasks" : "Spark's and Delta's driver") : owner;
  }

  private static Optional<String> owner(String className) {
    return PACKAGES.entrySet().stream()
        .filter(owner -> owner.getValue().stream().anyMatch(className::startsWith))
        .map(Map.Entry::getKey)
        .findFirst()
        .or(() -> Optional.of("Weft").filter(weft -> className.startsWith("dev.weft.")))
        .or(() -> Optional.of(SPARK).filter(spark -> className.startsWith("org.apache.spark.")));
  }
}
