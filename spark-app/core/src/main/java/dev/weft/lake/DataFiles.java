package dev.weft.lake;

import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.CollectionConverters;

/** Parquet files of a table, apart from any version of it. */
final class DataFiles {
  private DataFiles() {}

  static List<AddFile> write(OptimisticTransaction transaction, Dataset<Row> rows) {
    return CollectionConverters.asJava(transaction.writeFiles(rows)).stream()
        .map(AddFile.class::cast)
        .toList();
  }

  static Dataset<Row> read(SparkSession session, List<Path> files, StructType schema) {
    String[] paths = files.stream().map(Path::toString).toArray(String[]::new);
    return session.read().schema(schema).option("__globPaths__", "false").parquet(paths);
  }
}
