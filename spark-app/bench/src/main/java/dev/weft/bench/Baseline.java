package dev.weft.bench;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.types.DataTypes;

/** The hand-written job: Spark JDBC into Delta, one join, three aggregates. Usage: LAKE. */
public final class Baseline {
  static final List<String> TABLES =
      List.of("lineitem", "orders", "customer", "part", "supplier", "nation");
  private static final Map<String, String> SPLIT_COLUMNS =
      Map.of("lineitem", "l_orderkey", "orders", "o_orderkey");
  static final String WIDE =
      """
      SELECT lineitem.* EXCEPT (l_comment), orders.* EXCEPT (o_orderkey, o_comment),
             customer.* EXCEPT (c_custkey, c_address, c_phone, c_comment), part.* EXCEPT (p_partkey, p_comment),
             supplier.* EXCEPT (s_suppkey, s_address, s_phone, s_comment), nation.* EXCEPT (n_nationkey, n_comment),
             l_extendedprice * (1 - l_discount) AS net_price,
             business_days(l_commitdate, l_receiptdate) AS days_late
      FROM lineitem
      LEFT JOIN orders ON l_orderkey = o_orderkey
      LEFT JOIN customer ON o_custkey = c_custkey
      LEFT JOIN part ON l_partkey = p_partkey
      LEFT JOIN supplier ON l_suppkey = s_suppkey
      LEFT JOIN nation ON c_nationkey = n_nationkey
      """;
  static final Map<String, String> SETTINGS =
      Map.of(
          "spark.master",
          "local[*]",
          "spark.driver.host",
          "127.0.0.1",
          "spark.ui.enabled",
          "false",
          "spark.log.level",
          "WARN",
          "spark.sql.extensions",
          "io.delta.sql.DeltaSparkSessionExtension",
          "spark.sql.catalog.spark_catalog",
          "org.apache.spark.sql.delta.catalog.DeltaCatalog",
          "spark.sql.adaptive.enabled",
          "true",
          "spark.sql.shuffle.partitions",
          System.getProperty("spark.sql.shuffle.partitions", "16"),
          "spark.sql.datetime.java8API.enabled",
          "true",
          "spark.databricks.delta.snapshotPartitions",
          "1");
  static final Map<String, String> GOLD =
      Map.of(
          "nation_month",
              "SELECT n_name, trunc(o_orderdate, 'month') AS month, sum(net_price) AS revenue FROM"
                  + " wide GROUP BY ALL",
          "supplier_late",
              "SELECT l_suppkey, s_name, count_if(days_late > 0) / count(*) AS late_share FROM wide"
                  + " GROUP BY ALL",
          "brand_year",
              "SELECT p_brand, year(o_orderdate) AS year, count(DISTINCT o_custkey) AS customers"
                  + " FROM wide GROUP BY ALL");

  private final SparkSession spark = session();
  private final String lake;

  Baseline(String lake) {
    this.lake = lake;
  }

  public static void main(String[] arguments) throws SQLException {
    Baseline job = new Baseline(arguments[0]);
    for (String table : TABLES) {
      job.extract(table);
    }
    job.spark
        .udf()
        .register(
            "business_days",
            (UDF2<LocalDate, LocalDate, Long>)
                (from, to) -> weekdaysBefore(to) - weekdaysBefore(from),
            DataTypes.LongType);
    job.save(job.spark.sql(WIDE), "silver", "wide");
    GOLD.forEach((name, query) -> job.save(job.spark.sql(query), "gold", name));
    System.exit(0);
  }

  static SparkSession session() {
    SparkSession.Builder builder = SparkSession.builder();
    SETTINGS.forEach(builder::config);
    return builder.getOrCreate();
  }

  void extract(String table) throws SQLException {
    DataFrameReader reader =
        spark
            .read()
            .format("jdbc")
            .option("url", System.getenv("BENCH_URL"))
            .option("user", System.getenv("BENCH_USER"))
            .option("password", System.getenv("BENCH_PASSWORD"))
            .option("dbtable", table)
            .option("fetchsize", 10_000);
    String column = SPLIT_COLUMNS.get(table);
    if (column != null) {
      try (Connection database = SourceData.connect();
          Statement statement = database.createStatement();
          ResultSet bounds =
              statement.executeQuery(
                  "SELECT min(%1$s), max(%1$s) FROM %2$s".formatted(column, table))) {
        bounds.next();
        reader =
            reader
                .option("partitionColumn", column)
                .option("lowerBound", bounds.getLong(1))
                .option("upperBound", bounds.getLong(2))
                .option("numPartitions", 8);
      }
    }
    save(reader.load(), "bronze", table);
  }

  private void save(Dataset<Row> rows, String layer, String name) {
    String path = lake + "/" + layer + "/" + name;
    rows.write().format("delta").mode(SaveMode.Overwrite).save(path);
    spark.read().format("delta").load(path).createOrReplaceTempView(name);
  }

  // Day 0 was a Thursday.
  private static long weekdaysBefore(LocalDate day) {
    long sinceMonday = day.toEpochDay() + 3;
    return sinceMonday / 7 * 5 + Math.min(sinceMonday % 7, 5);
  }
}
