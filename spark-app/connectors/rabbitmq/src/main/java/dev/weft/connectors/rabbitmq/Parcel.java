package dev.weft.connectors.rabbitmq;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.api.connector.Inbox;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one Spark task in one array, which costs far less to serialize than their
 * objects.
 */
final class Parcel implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int ABSENT = -1;

  private final byte[] packed;

  /** Takes rows of {@link Inbox#ENVELOPE}. */
  Parcel(List<Row> rows) {
    List<byte @Nullable []> fields = new ArrayList<>();
    for (Row row : rows) {
      fields.add(row.getString(0).getBytes(UTF_8));
      fields.add(row.isNullAt(1) ? null : row.getString(1).getBytes(UTF_8));
      fields.add((byte[]) row.get(2));
      fields.add(row.getBoolean(3) ? new byte[0] : null);
    }
    ByteBuffer buffer =
        ByteBuffer.allocate(
            fields.stream().mapToInt(field -> Integer.BYTES + ArrayUtils.getLength(field)).sum());
    fields.forEach(
        field ->
            buffer
                .putInt(field == null ? ABSENT : field.length)
                .put(ArrayUtils.nullToEmpty(field)));
    packed = buffer.array();
  }

  private Iterator<Row> rows() {
    ByteBuffer buffer = ByteBuffer.wrap(packed);
    return Stream.generate(() -> buffer)
        .takeWhile(ByteBuffer::hasRemaining)
        .map(
            rest ->
                RowFactory.create(
                    text(next(rest)), text(next(rest)), next(rest), next(rest) != null))
        .iterator();
  }

  private static byte @Nullable [] next(ByteBuffer buffer) {
    int length = buffer.getInt();
    if (length == ABSENT) {
      return null;
    }
    byte[] field = new byte[length];
    buffer.get(field);
    return field;
  }

  private static @Nullable String text(byte @Nullable [] field) {
    return field == null ? null : new String(field, UTF_8);
  }

  static Dataset<Row> asRows(SparkSession session, List<Parcel> parcels) {
    return session.createDataFrame(
        JavaSparkContext.fromSparkContext(session.sparkContext())
            .parallelize(parcels, parcels.size())
            .flatMap(Parcel::rows),
        Inbox.ENVELOPE);
  }
}
