package dev.weft.lake;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddCDCFile;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Map$;

/** Parquet files of a table, apart from any version of it. */
final class DataFiles {
  private DataFiles() {}

  /** On the driver, since the first write job of a process takes a second. */
  static AddFile writeOne(OptimisticTransaction transaction, Row row, StructType schema) {
    DeltaLog log = transaction.deltaLog();
    try {
      Job job = Job.getInstance(log.newDeltaHadoopConf());
      OutputWriterFactory writers =
          new ParquetFileFormat()
              .prepareWrite(transaction.spark(), job, Map$.MODULE$.empty(), schema);
      TaskAttemptContext task =
          new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID());
      Path file =
          new Path(log.dataPath(), "part-" + UUID.randomUUID() + writers.getFileExtension(task));
      OutputWriter writer = writers.newInstance(file.toString(), schema, task);
      try {
        writer.write(
            (InternalRow) CatalystTypeConverters.createToCatalystConverter(schema).apply(row));
      } finally {
        writer.close();
      }
      FileStatus written = file.getFileSystem(job.getConfiguration()).getFileStatus(file);
      return new AddFile(
          file.getName(),
          Map$.MODULE$.empty(),
          written.getLen(),
          written.getModificationTime(),
          true,
          "{\"numRecords\":1}",
          null,
          null,
          Option.empty(),
          Option.empty(),
          Option.empty(),
          Option.empty(),
          Option.empty());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** With their deletion vectors and the change feed's files. */
  static Stream<Path> addedBy(List<Action> commit, DeltaLog log) {
    return commit.stream()
        .<Path>mapMulti(
            (action, found) -> {
              if (action instanceof AddCDCFile changes) {
                found.accept(changes.absolutePath(log));
              } else if (action instanceof AddFile file) {
                found.accept(file.absolutePath(log));
                if (file.deletionVector() != null && file.deletionVector().isOnDisk()) {
                  found.accept(file.deletionVector().absolutePath(log.dataPath()));
                }
              }
            });
  }

  /** A power cut can leave a file empty, which {@link #read} would take for one without rows. */
  static boolean arePresent(DeltaLog log, List<Path> files) {
    Configuration hadoop = log.newDeltaHadoopConf();
    try {
      for (Path file : files) {
        if (file.getFileSystem(hadoop).getFileStatus(file).getLen() == 0) {
          return false;
        }
      }
      return true;
    } catch (FileNotFoundException e) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Dataset<Row> read(SparkSession session, List<Path> files, StructType schema) {
    String[] paths = files.stream().map(Path::toString).toArray(String[]::new);
    return session.read().schema(schema).option("__globPaths__", "false").parquet(paths);
  }
}
