package dev.weft.spark;

import java.io.Serializable;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkThrowable;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.storage.StorageLevel;
import scala.Function2;
import scala.Option;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;
import scala.math.BigInt;
import scala.reflect.ClassTag;

/**
 * Holds rows that several Spark jobs need, on the executors, until it is closed. Unlike Spark's
 * cache, it also cuts the query's plan short. Rows that an executor loses are not computed again:
 * they could come out differently, and a table would then disagree with its own change feed.
 */
public final class Staging implements AutoCloseable {
  private static final long ROWS_PER_TASK = 100_000;

  private final List<RDD<RowBundle>> held = new CopyOnWriteArrayList<>();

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
    return TaskSettings.during(rows.sparkSession(), () -> compute(rows, gauge));
  }

  private <G extends Gauge<G>> Staged compute(Dataset<Row> rows, G gauge) {
    RDD<InternalRow> computed = rows.queryExecution().toRdd();
    RDD<RowBundle> bundles =
        RowBundle.pack(computed).persist(StorageLevel.MEMORY_AND_DISK()).localCheckpoint();
    held.add(bundles);
    RDD<InternalRow> kept = RowBundle.unpack(bundles);
    Size size = new Size();
    @SuppressWarnings("unchecked")
    Reading<G>[] parts =
        (Reading<G>[])
            kept.context()
                .runJob(kept, new Reading<>(new Size(), gauge), ClassTag.apply(Reading.class));
    for (Reading<G> part : parts) {
      size.addAll(part.size());
      gauge.addAll(part.gauge());
    }
    return new Staged(asRows(kept, size, rows), size.rows);
  }

  /** Tells Spark's planner their size, and whether they are in one task. */
  private static Dataset<Row> asRows(RDD<InternalRow> kept, Size size, Dataset<Row> origin) {
    SparkSession session = (SparkSession) origin.sparkSession();
    int tasks = (int) (size.rows / ROWS_PER_TASK + 1);
    RDD<InternalRow> parts =
        kept.getNumPartitions() <= tasks ? kept : kept.toJavaRDD().coalesce(tasks).rdd();
    LogicalRDD plan =
        new LogicalRDD(
            CollectionConverters.asScala(
                    List.<Attribute>copyOf(
                        CollectionConverters.asJava(DataTypeUtils.toAttributes(origin.schema()))))
                .toSeq(),
            parts,
            parts.getNumPartitions() == 1 ? SinglePartition$.MODULE$ : new UnknownPartitioning(0),
            CollectionConverters.asScala(List.<SortOrder>of()).toSeq(),
            false,
            Option.empty(),
            session,
            Option.apply(
                new Statistics(
                    BigInt.apply(size.bytes + 1),
                    Option.empty(),
                    Statistics.apply$default$3(),
                    false)),
            Option.empty());
    return org.apache.spark.sql.classic.Dataset.ofRows(session, plan);
  }

  /** Each task has a copy of its own. For a lambda, Spark would parse a class file anew. */
  private record Reading<G extends Gauge<G>>(Size size, G gauge)
      implements Function2<TaskContext, Iterator<InternalRow>, Reading<G>>, Serializable {
    @Override
    public Reading<G> apply(TaskContext task, Iterator<InternalRow> rows) {
      while (rows.hasNext()) {
        InternalRow row = rows.next();
        size.add(row);
        gauge.add(row);
      }
      return this;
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
    return fitInOneTask(count) ? rows.coalesce(1) : rows;
  }

  public static boolean fitInOneTask(long rows) {
    return rows < ROWS_PER_TASK;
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
