package dev.weft.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import scala.collection.immutable.Map;

/** Spark's Parquet format with a faster writer. Ask {@link #canWrite} first. */
public final class ColumnwiseFormat extends ParquetFileFormat {
  private static final long serialVersionUID = 1L;
  // Any other setting of Parquet's, such as for Bloom filters or encryption, needs its own writer.
  private static final Pattern KNOWN_SETTINGS =
      Pattern.compile("block\\.size|compression.*|filter\\..*|page\\.size\\.row\\.check\\..*");

  /** Whether the files would be those of Spark's writer. All columns must allow NULL. */
  public static boolean canWrite(StructType schema, SQLConf sql, Configuration hadoop) {
    return !schema.isEmpty()
        && Arrays.stream(schema.fields())
            .map(StructField::dataType)
            .allMatch(ColumnwiseFormat::isFlat)
        && !sql.writeLegacyParquetFormat()
        && sql.parquetOutputTimestampType().toString().equals("TIMESTAMP_MICROS")
        && sql.getConf(SQLConf.PARQUET_REBASE_MODE_IN_WRITE()).toString().equals("CORRECTED")
        && hadoop.getPropsWithPrefix("parquet.").keySet().stream()
            .allMatch(KNOWN_SETTINGS.asMatchPredicate());
  }

  private static boolean isFlat(DataType type) {
    return type instanceof NumericType
        || type instanceof StringType
        || type instanceof BooleanType
        || type instanceof BinaryType
        || type instanceof DateType
        || type instanceof TimestampType
        || type instanceof TimestampNTZType;
  }

  @Override
  public OutputWriterFactory prepareWrite(
      SparkSession session, Job job, Map<String, String> options, StructType schema) {
    return new Writers(super.prepareWrite(session, job, options, schema));
  }

  private static final class Writers extends OutputWriterFactory {
    private static final long serialVersionUID = 1L;
    private final OutputWriterFactory standard;

    Writers(OutputWriterFactory standard) {
      this.standard = standard;
    }

    @Override
    public String getFileExtension(TaskAttemptContext task) {
      return standard.getFileExtension(task);
    }

    @Override
    public OutputWriter newInstance(String path, StructType schema, TaskAttemptContext task) {
      try {
        return new ColumnwiseWriter(path, schema, task);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
