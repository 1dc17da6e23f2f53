package dev.weft.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.Extractor;
import dev.weft.api.SourceException;
import dev.weft.api.TableRequest;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.PipelineReader;
import dev.weft.pipeline.Problems;
import dev.weft.testing.Cells;
import dev.weft.testing.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.assertj.core.api.Assertions;

/** A file table as its extractor gives it, with no lake. */
record FileTable(Path folder) {
  FileTable with(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), text);
    return this;
  }

  /** The schema, then the rows, then the warnings. */
  List<String> read(String keys) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("p.conf"),
            "name = t, lake = lake, timezone = Europe/Berlin\nbronze.t { " + keys + " }");
    Problems problems = new Problems();
    Pipeline pipeline = PipelineReader.read(file, problems);
    problems.throwIfAny();
    BronzeTable table = (BronzeTable) pipeline.tables().get(0);
    SparkSession session = SharedSpark.SESSION.newSession();
    session.conf().set("spark.sql.session.timeZone", "UTC");
    session.conf().set("spark.sql.codegen.wholeStage", false);
    TableRequest request = table.request(Map.of());
    try (Extractor extractor =
        new FileExtractor(table.file().orElseThrow(), pipeline.timezone(), session, () -> "")) {
      StructType schema = extractor.describe(request).schema();
      Extractor.Extract extract = extractor.read(request);
      assertThat(extract.rows().schema().asNullable()).isEqualTo(schema);
      return Stream.of(List.of(schema.toDDL()), Cells.lines(extract.rows()), extract.warnings())
          .flatMap(List::stream)
          .toList();
    }
  }

  /** The key that settles it, and the message. */
  String refusal(String keys) {
    Throwable error = Assertions.catchThrowable(() -> read(keys));
    SourceException fault = ExceptionUtils.throwableOfType(error, SourceException.class);
    assertThat(fault).as("the fault in %s", error).isNotNull();
    return fault.key() + ": " + fault.getMessage();
  }
}
