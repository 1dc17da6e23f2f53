package dev.weft.lake;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Sets a table's columns, comments and properties in one transaction, always with the writer's
 * token.
 */
record TableDefinition(OptimisticTransaction transaction, Fence fence) {
  // A checkpoint costs more than a small merge, and Delta writes one at every tenth commit.
  private static final int FEWEST_COMMITS_PER_CHECKPOINT = 30;

  /** Keeps the table's identity, and the properties that others gave it. */
  void define(
      StructType schema,
      List<String> key,
      Optional<String> description,
      Map<String, String> comments,
      Map<String, String> own) {
    Map<String, String> properties =
        new HashMap<>(CollectionConverters.asJava(transaction.metadata().configuration()));
    properties.putAll(own);
    properties.putIfAbsent("delta.checkpointInterval", String.valueOf(commitsPerCheckpoint()));
    Statistics.choose(schema, key, properties);
    if (schema.existsRecursively(type -> type instanceof TimestampNTZType)) {
      properties.put("delta.feature.timestampNtz", "supported");
    }
    StructType plain = new StructType();
    for (StructField field : schema.fields()) {
      StructField column =
          DataTypes.createStructField(field.name(), field.dataType().asNullable(), true);
      plain =
          plain.add(
              Optional.ofNullable(comments.get(field.name()))
                  .map(column::withComment)
                  .orElse(column));
    }
    setMetadata(
        plain,
        description.orElse(null),
        CollectionConverters.asScala(List.<String>of()).toSeq(),
        properties);
  }

  /** Tables that change together would otherwise all write theirs in the same run. */
  private int commitsPerCheckpoint() {
    int name = transaction.deltaLog().dataPath().getName().hashCode();
    return FEWEST_COMMITS_PER_CHECKPOINT + Math.floorMod(name, FEWEST_COMMITS_PER_CHECKPOINT);
  }

  void setMetadata(
      StructType schema,
      @Nullable String description,
      Seq<String> partitionColumns,
      Map<String, String> others) {
    Metadata old = transaction.metadata();
    Map<String, String> properties = new HashMap<>(others);
    properties.put(Fence.PROPERTY, Long.toString(fence.token()));
    transaction.updateMetadata(
        old.copy(
            old.id(),
            old.name(),
            description,
            old.format(),
            schema.json(),
            partitionColumns,
            scala.collection.immutable.Map$.MODULE$.from(CollectionConverters.asScala(properties)),
            old.createdTime()),
        false);
  }
}
