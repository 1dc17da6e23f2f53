package dev.weft.connectors.rabbitmq;

import dev.weft.api.connector.Inbox;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The messages of one Spark task. */
final class Parcel implements Serializable {
  private static final long serialVersionUID = 1L;

  private final ArrayList<Row> rows = new ArrayList<>();

  void add(String id, @Nullable String version, byte @Nullable [] body, boolean mayRepeat) {
    rows.add(RowFactory.create(id, version, body, mayRepeat));
  }

  static Dataset<Row> asRows(SparkSession session, List<Parcel> parcels) {
    return session.createDataFrame(
        JavaSparkContext.fromSparkContext(session.sparkContext())
            .parallelize(parcels, parcels.size())
            .flatMap(parcel -> parcel.rows.iterator()),
        Inbox.ENVELOPE);
  }
}
