package dev.weft.spark;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.module.scala.DefaultScalaModule$;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.mapreduce.util.ConfigUtil;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;
import scala.Tuple2;

/** Starts the Spark context of a process, and spares it what would slow every run. */
final class Startup {
  private Startup() {}

  static SparkSession session(Map<String, String> settings) throws IllegalAccessException {
    SparkConf conf = new SparkConf();
    settings.forEach(conf::set);
    // Two threads that initialise the same classes can deadlock. These are the ones they share.
    SQLConf.get();
    CompletableFuture<Void> sql =
        CompletableFuture.runAsync(Startup::loadSql, work -> new Thread(work, "load-sql").start());
    SparkContext context = SparkContext.getOrCreate(conf);
    forgetOriginsOfDefaults(context.hadoopConfiguration());
    // Delta needs it for its first commit.
    scala.reflect.runtime.package$.MODULE$.universe();
    sql.join();
    org.apache.spark.sql.classic.SparkSession.Builder builder =
        org.apache.spark.sql.classic.SparkSession.builder().sparkContext(context);
    settings.forEach(builder::config);
    return builder.getOrCreate();
  }

  /** The first use of each takes as long as starting the context, which needs none of them. */
  private static void loadSql() {
    CatalystSqlParser parser = new CatalystSqlParser();
    parser.parseTableSchema("a MAP<STRING, STRUCT<b: BIGINT>>");
    parser.parseExpression("sum(a * (1 - b.c)) AS d");
    FunctionRegistry.builtin();
    // Delta reads its log with these.
    new ObjectMapper()
        .registerModule(DefaultScalaModule$.MODULE$)
        .convertValue(new Tuple2<>("a", Option.apply(1)), Tuple2.class);
  }

  /**
   * Every scan and write sends Hadoop's thousand settings to its tasks, each with the name of the
   * file that it came from, for which Hadoop opens a gzip stream of its own.
   */
  private static void forgetOriginsOfDefaults(Configuration hadoop) throws IllegalAccessException {
    // The first use of each adds more defaults, and has all of them read anew.
    ConfigUtil.loadResources();
    HdfsConfiguration.init();
    hadoop.size();
    if (FieldUtils.readField(hadoop, "updatingResource", true) instanceof Map<?, ?> origins) {
      origins.values().removeIf(files -> ((String[]) files)[0].endsWith("-default.xml"));
    }
  }
}
