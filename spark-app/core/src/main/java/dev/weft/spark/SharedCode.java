package dev.weft.spark;

import java.net.URLClassLoader;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * Lets the tasks on one machine use the code that the driver has generated. Spark keeps it by class
 * loader, and gives tasks one of their own, so it would compile every stage twice.
 */
public final class SharedCode implements SparkPlugin, DriverPlugin, ExecutorPlugin {
  @Override
  public DriverPlugin driverPlugin() {
    return this;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return this;
  }

  /** A loader without jars finds just what its parent does. */
  @Override
  public void onTaskStart() {
    Thread task = Thread.currentThread();
    if (task.getContextClassLoader() instanceof URLClassLoader own && own.getURLs().length == 0) {
      task.setContextClassLoader(own.getParent());
    }
  }

  @Override
  public void shutdown() {}
}
