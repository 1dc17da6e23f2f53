package dev.weft.bench;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.xxhash64;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** Exits with 1 unless tables are equal in all lakes. Usage: TABLE,TABLE… LAKE LAKE… */
public final class Comparison {
  private Comparison() {}

  public static void main(String[] arguments) {
    SparkSession spark = Baseline.session();
    for (String table : arguments[0].split(",", -1)) {
      StructType types = spark.read().format("delta").load(arguments[1] + "/" + table).schema();
      List<String> digests =
          Arrays.stream(arguments)
              .skip(1)
              .map(lake -> digest(read(spark, lake + "/" + table), types))
              .toList();
      if (Set.copyOf(digests).size() > 1) {
        System.err.println(table + " differs: " + digests);
        System.exit(1);
      }
    }
    System.exit(0);
  }

  /**
   * The columns' names, the count of rows, and the sum of a hash of each row's text in the first
   * lake's types.
   */
  private static String digest(Dataset<Row> rows, StructType types) {
    List<String> names = Arrays.stream(rows.columns()).sorted().toList();
    Column hash =
        xxhash64(
            names.stream()
                .map(
                    name ->
                        coalesce(
                            functions.col(name).cast(types.apply(name).dataType()).cast("string"),
                            lit("NULL")))
                .toArray(Column[]::new));
    return names
        + " "
        + rows.agg(functions.count(lit(1)), functions.sum(hash.cast("decimal(38,0)"))).first();
  }

  private static Dataset<Row> read(SparkSession spark, String folder) {
    return spark
        .read()
        .format(Files.exists(Path.of(folder, "_delta_log")) ? "delta" : "parquet")
        .load(folder);
  }
}
