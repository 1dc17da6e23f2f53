package dev.weft.lake;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.SharedSpark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ListedFilesTest {
  // Past this, a double no longer tells neighbours apart.
  private static final long FIRST = 1L << 60;

  @TempDir Path folder;

  @Test
  void aRangeOpensJustTheFilesThatItTouches() throws Exception {
    SharedSpark.SESSION
        .range(FIRST, FIRST + 30, 1, 1)
        .write()
        .option("maxRecordsPerFile", 10)
        .format("delta")
        .save(folder.toString());
    Snapshot table = DeltaLog.forTableWithSnapshot(SharedSpark.SESSION, folder.toString())._2();
    List<AddFile> files = table.allFiles().collectAsList();
    Dataset<Row> rows = ListedFiles.read(SharedSpark.SESSION, table, files);

    assertThat(ids(rows, col("id").between(FIRST + 9, FIRST + 20))).isEqualTo(range(9, 20));
    assertThat(ids(rows, col("id").leq(FIRST).or(col("id").geq(FIRST + 29))))
        .containsExactly(FIRST, FIRST + 29);
    for (AddFile file : files) {
      if (!file.stats().contains(String.valueOf(FIRST + 10))) {
        Files.delete(folder.resolve(file.path()));
      }
    }
    assertThat(ids(rows, col("id").between(FIRST + 10, FIRST + 19))).isEqualTo(range(10, 19));
  }

  private static List<Long> ids(Dataset<Row> rows, Column condition) {
    return rows.where(condition).as(Encoders.LONG()).collectAsList().stream().sorted().toList();
  }

  private static List<Long> range(int first, int last) {
    return LongStream.rangeClosed(FIRST + first, FIRST + last).boxed().toList();
  }
}
