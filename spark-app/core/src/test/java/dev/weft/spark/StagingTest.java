package dev.weft.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.weft.testing.SharedSpark;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.jdk.javaapi.CollectionConverters;

@Tag("quick")
class StagingTest {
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
