package dev.weft.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.util.KnownSizeEstimation;
import org.apache.spark.util.SizeEstimator;
import scala.Function1;
import scala.collection.AbstractIterator;
import scala.collection.IterableOnce;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/**
 * Copies of some rows that know their size. While Spark stores single rows, it measures them by
 * reflection again and again.
 */
record RowBundle(List<InternalRow> rows, long estimatedSize)
    implements KnownSizeEstimation, Serializable {
  // Spark looks at its memory only after every 16 of them.
  private static final long BYTES = 64 << 10;
  private static final long BYTES_AROUND_A_ROW = 64;

  static RDD<RowBundle> pack(RDD<InternalRow> rows) {
    return rows.mapPartitions(new Pack(), false, ClassTag.apply(RowBundle.class));
  }

  static RDD<InternalRow> unpack(RDD<RowBundle> bundles) {
    return bundles.flatMap(new Unpack(), ClassTag.apply(InternalRow.class));
  }

  private static RowBundle next(Iterator<InternalRow> rows) {
    List<InternalRow> copies = new ArrayList<>();
    long bytes = 0;
    while (bytes < BYTES && rows.hasNext()) {
      InternalRow copy = rows.next().copy();
      copies.add(copy);
      bytes +=
          copy instanceof UnsafeRow packed
              ? packed.getSizeInBytes() + BYTES_AROUND_A_ROW
              : SizeEstimator.estimate(copy);
    }
    return new RowBundle(copies, bytes);
  }

  // These two are classes, since for each lambda Spark reads and parses a class file anew.
  private record Pack()
      implements Function1<Iterator<InternalRow>, Iterator<RowBundle>>, Serializable {
    @Override
    public Iterator<RowBundle> apply(Iterator<InternalRow> rows) {
      return new AbstractIterator<>() {
        @Override
        public boolean hasNext() {
          return rows.hasNext();
        }

        @Override
        public RowBundle next() {
          return RowBundle.next(rows);
        }
      };
    }
  }

  private record Unpack() implements Function1<RowBundle, IterableOnce<InternalRow>>, Serializable {
    @Override
    public IterableOnce<InternalRow> apply(RowBundle bundle) {
      return CollectionConverters.asScala(bundle.rows.iterator());
    }
  }
}
