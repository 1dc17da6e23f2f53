package dev.weft.spark;

import java.util.Map;
import org.apache.spark.util.Utils;

/** Whether Spark's catalog can be kept in a Hive metastore. */
public final class Metastore {
  public static final String IMPLEMENTATION = "spark.sql.catalogImplementation";
  public static final String HIVE = "hive";

  private Metastore() {}

  /** Whether Spark's settings, or Hive's own file, name one. */
  public static boolean isConfigured(Map<String, String> settings) {
    return ClassLoader.getSystemResource("hive-site.xml") != null
        || settings.keySet().stream()
            .anyMatch(
                key ->
                    key.endsWith("hive.metastore.uris")
                        || key.endsWith("javax.jdo.option.ConnectionURL"));
  }

  static boolean hasClient() {
    return Utils.classIsLoadable("org.apache.spark.sql.hive.HiveSessionStateBuilder");
  }
}
