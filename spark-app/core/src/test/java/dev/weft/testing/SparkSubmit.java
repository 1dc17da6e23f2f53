package dev.weft.testing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The stock spark-submit of pyspark, on the jar that bin/test built. */
public final class SparkSubmit {
  private SparkSubmit() {}

  /** Runs a pipeline to success, and gives the outcome. */
  public static JsonNode run(Path pipeline, String... options)
      throws IOException, InterruptedException {
    Path python = Path.of(Environment.require("WEFT_TEST_PYTHON"));
    List<String> command =
        new ArrayList<>(
            List.of(
                python.resolveSibling("spark-submit").toString(),
                "--driver-java-options",
                Environment.QUICK_START));
    command.addAll(List.of(options));
    command.addAll(
        List.of(
            Environment.PROJECT.resolve("spark-app/core/target/weft.jar").toString(),
            "run",
            pipeline.toString(),
            "--json"));
    ProcessBuilder submit = new ProcessBuilder(command).directory(pipeline.getParent().toFile());
    submit
        .environment()
        .merge(
            "PATH", python.getParent().toString(), (path, own) -> own + File.pathSeparator + path);
    return new ObjectMapper().readTree(Environment.execute(submit));
  }
}
