package dev.weft.spark;

import java.nio.file.Path;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilder;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilderFactory;
import org.apache.logging.log4j.core.config.builder.impl.BuiltConfiguration;

/** Sends Spark's own log to a file. */
public final class SparkLog {
  private SparkLog() {}

  /** Whether whoever launched this process has configured logging, which is then left alone. */
  public static boolean isConfiguredByUser() {
    return System.getProperty("log4j2.configurationFile") != null
        || System.getProperty("log4j.configurationFile") != null
        || ClassLoader.getSystemResource("log4j2.properties") != null;
  }

  public static void sendTo(Path file) {
    ConfigurationBuilder<BuiltConfiguration> config =
        ConfigurationBuilderFactory.newConfigurationBuilder();
    config.add(
        config
            .newAppender("file", "File")
            .addAttribute("fileName", file.toString())
            .add(
                config
                    .newLayout("PatternLayout")
                    .addAttribute("pattern", "%d %p [%t] %c{1}: %m%n%ex")));
    config.add(config.newRootLogger(Level.WARN).add(config.newAppenderRef("file")));
    // It warns each time that staged rows are let go.
    config.add(config.newLogger("org.apache.spark.rdd.MapPartitionsRDD", Level.ERROR));
    // And each time that a calculator is registered again.
    config.add(
        config.newLogger(
            "org.apache.spark.sql.catalyst.analysis.SimpleFunctionRegistry", Level.ERROR));
    // Spark's shutdown hooks still log.
    config.setShutdownHook("disable");
    Configurator.reconfigure(config.build());
  }
}
