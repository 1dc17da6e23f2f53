package dev.weft.lake;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.files.TahoeBatchFileIndex;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Some files of a table, to be read. Delta would run a query over their list at every scan. */
final class ListedFiles extends TahoeBatchFileIndex {
  private ListedFiles(SparkSession session, Snapshot snapshot, List<AddFile> files) {
    super(
        session,
        "batch",
        CollectionConverters.asScala(files).toSeq(),
        snapshot.deltaLog(),
        snapshot.deltaLog().dataPath(),
        snapshot,
        false);
  }

  static Dataset<Row> read(SparkSession session, Snapshot snapshot, List<AddFile> files) {
    SparkSession.setActiveSession(session);
    return session.baseRelationToDataFrame(
        snapshot
            .deltaLog()
            .buildHadoopFsRelationWithFileIndex(
                snapshot, new ListedFiles(session, snapshot, files), Option.empty(), false));
  }

  @Override
  public Seq<AddFile> matchingFiles(Seq<Expression> partitionFilters, Seq<Expression> dataFilters) {
    if (!partitionFilters.isEmpty() || !metadata().columnMappingMode().name().equals("none")) {
      return super.matchingFiles(partitionFilters, dataFilters);
    }
    List<Expression> conditions = CollectionConverters.asJava(dataFilters);
    return CollectionConverters.asScala(
            CollectionConverters.asJava(addFiles()).stream()
                .filter(file -> conditions.isEmpty() || Statistics.allow(file, conditions))
                .toList())
        .toSeq();
  }
}
