package dev.weft.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.weft.testing.SharedSpark;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.storage.memory.MemoryStore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

@Tag("quick")
class StagingTest {
  @Test
  void rowsThatMoveToDiskStayWhole() {
    MemoryStore memory = SharedSpark.SESSION.sparkContext().env().blockManager().memoryStore();
    try (Staging staging = new Staging()) {
      Dataset<Row> rows =
          staging.keep(SharedSpark.SESSION.range(50_000).selectExpr("id", "string(id) s")).rows();
      long evicted = 0;
      while (memory.evictBlocksToFreeSpace(Option.empty(), 1, MemoryMode.ON_HEAP) > 0) {
        evicted++;
      }

      assertThat(evicted).isPositive();
      assertThat(rows.where("s = string(id)").distinct().count()).isEqualTo(50_000);
    }
  }

  @Test
  void rowsThatAreLostAreNotComputedAgain() {
    SparkContext context = SharedSpark.SESSION.sparkContext();
    try (Staging staging = new Staging()) {
      Set<Object> before =
          Set.copyOf(CollectionConverters.asJava(context.getPersistentRDDs().keySet()));
      Dataset<Row> rows = staging.keep(SharedSpark.SESSION.range(10).toDF()).rows();
      assertThat(rows.collectAsList()).hasSize(10);

      CollectionConverters.asJava(context.getPersistentRDDs().keySet()).stream()
          .filter(id -> !before.contains(id))
          .forEach(id -> context.env().blockManager().master().removeRdd((Integer) id, true));

      assertThat(ExceptionUtils.getThrowableList(catchThrowable(rows::collectAsList)))
          .anyMatch(Staging::isLoss);
    }
  }
}
