package dev.weft.spark;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkThrowable;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.storage.StorageLevel;
import scala.Option;
import scala.math.BigInt;

/**
 * Holds rows that several Spark jobs need, on the executors, until it is closed. Unlike Spark's
 * cache, it also cuts the query's plan short. Rows that an executor loses are not computed again:
 * they could come out differently, and a table would then disagree with its own change feed.
 */
public final class Staging implements AutoCloseable {
  private static final long ROWS_PER_TASK = 100_000;

  private final List<JavaRDD<InternalRow>> held = new CopyOnWriteArrayList<>();

  /** Rows that are computed already. */
  public record Staged(Dataset<Row> rows, long count) {}

  /** Learns something of rows while they are staged, which spares a job. It must stay small. */
  public interface Gauge<G extends Gauge<G>> extends Serializable {
    void add(InternalRow row);

    void addAll(G other);
  }

  public Staged keep(Dataset<Row> rows) {
    return keep(rows, new Size());
  }

  /** {@code gauge} must be empty, and has then seen all rows. */
  public <G extends Gauge<G>> Staged keep(Dataset<Row> rows, G gauge) {
    JavaRDD<InternalRow> kept =
        rows.queryExecution()
            .toRdd()
            .toJavaRDD()
            .map(InternalRow::copy)
            .persist(StorageLevel.MEMORY_AND_DISK());
    kept.rdd().localCheckpoint();
    held.add(kept);
    Size size = new Size();
    for (Reading<G> part : kept.mapPartitions(new Reading<>(new Size(), gauge)).collect()) {
      size.addAll(part.size());
      gauge.addAll(part.gauge());
    }
    long count = size.rows;
    org.apache.spark.sql.classic.SparkSession session =
        (org.apache.spark.sql.classic.SparkSession) rows.sparkSession();
    LogicalRDD plain =
        (LogicalRDD)
            session
                .internalCreateDataFrame(
                    kept.coalesce((int) (count / ROWS_PER_TASK + 1)).rdd(), rows.schema(), false)
                .logicalPlan();
    Statistics known =
        new Statistics(
            BigInt.apply(size.bytes + 1), Option.empty(), Statistics.apply$default$3(), false);
    LogicalRDD sized =
        new LogicalRDD(
            plain.output(),
            plain.rdd(),
            plain.outputPartitioning(),
            plain.outputOrdering(),
            false,
            plain.stream(),
            session,
            Option.apply(known),
            Option.empty());
    return new Staged(
        inOneTaskIfFew(org.apache.spark.sql.classic.Dataset.ofRows(session, sized), count), count);
  }

  /** Each task has a copy of its own. */
  private record Reading<G extends Gauge<G>>(Size size, G gauge)
      implements FlatMapFunction<Iterator<InternalRow>, Reading<G>> {
    @Override
    public Iterator<Reading<G>> call(Iterator<InternalRow> rows) {
      rows.forEachRemaining(
          row -> {
            size.add(row);
            gauge.add(row);
          });
      return List.of(this).iterator();
    }
  }

  private static final class Size implements Gauge<Size> {
    private static final long serialVersionUID = 1L;

    private long rows;
    private long bytes;

    /** A row of another form is taken for too large to broadcast. */
    @Override
    public void add(InternalRow row) {
      rows++;
      bytes += row instanceof UnsafeRow packed ? packed.getSizeInBytes() : Integer.MAX_VALUE;
    }

    @Override
    public void addAll(Size other) {
      rows += other.rows;
      bytes += other.bytes;
    }
  }

  /** Spark groups and joins the rows of one task without a shuffle, which would cost a job each. */
  public static Dataset<Row> inOneTaskIfFew(Dataset<Row> rows, long count) {
    return count < ROWS_PER_TASK ? rows.coalesce(1) : rows;
  }

  /** Whether an error says that staged rows are gone. */
  public static boolean isLoss(Throwable error) {
    return error instanceof SparkThrowable known
        && "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND".equals(known.getCondition());
  }

  @Override
  public void close() {
    held.forEach(rows -> rows.unpersist(false));
  }
}
