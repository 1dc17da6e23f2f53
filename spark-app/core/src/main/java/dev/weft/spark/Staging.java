package dev.weft.spark;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkThrowable;
import org.apache.spark.api.java.JavaRDD;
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

  public Staged keep(Dataset<Row> rows) {
    JavaRDD<InternalRow> kept =
        rows.queryExecution()
            .toRdd()
            .toJavaRDD()
            .map(InternalRow::copy)
            .persist(StorageLevel.MEMORY_AND_DISK());
    kept.rdd().localCheckpoint();
    held.add(kept);
    long[] size =
        kept.aggregate(
            new long[2],
            Staging::addRow,
            (one, other) -> new long[] {one[0] + other[0], one[1] + other[1]});
    long count = size[0];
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
            BigInt.apply(size[1] + 1), Option.empty(), Statistics.apply$default$3(), false);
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

  /** Counts rows and their bytes. A row of another form is taken for too large to broadcast. */
  private static long[] addRow(long[] size, InternalRow row) {
    size[0]++;
    size[1] += row instanceof UnsafeRow packed ? packed.getSizeInBytes() : Integer.MAX_VALUE;
    return size;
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
