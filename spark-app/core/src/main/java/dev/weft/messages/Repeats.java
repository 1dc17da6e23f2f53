package dev.weft.messages;

import static org.apache.spark.sql.functions.col;

import dev.weft.pipeline.Messages;
import dev.weft.pipeline.Names;
import dev.weft.spark.Staging;
import dev.weft.transform.KeySet;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;

/** Finds the messages of a batch that a table has already. */
public final class Repeats {
  private static final String RANK = Names.RESERVED_PREFIX + "rank";

  private Repeats() {}

  /** Gives their ids. The table's stream past those of the batch, and are never shuffled. */
  public static Staging.Staged among(Staging.Staged batch, Dataset<Row> stored, Staging staging) {
    Column id = col(Messages.ID);
    Column identity =
        functions.when(id.contains("+"), functions.substring_index(id, "+", 1)).otherwise(id);
    Dataset<Row> doubtful = batch.rows().where(col(Decoding.MAY_REPEAT));
    // Repeats are rare, and numbers are much cheaper to broadcast and to look up than texts.
    Dataset<Row> hashes = doubtful.select(functions.xxhash64(identity).as("hash"));
    Staging.Staged alike =
        staging.keep(
            stored
                .select(identity.as("identity"))
                .join(
                    KeySet.broadcastIfFew(new Staging.Staged(hashes, batch.count())),
                    functions.xxhash64(col("identity")).equalTo(col("hash")),
                    "left_semi"));
    // Of messages with the same bytes and no id, no more can be repeats than are stored.
    return alike.count() == 0
        ? alike
        : staging.keep(
            alike
                .rows()
                .join(doubtful.select(identity.as("identity"), id), "identity")
                .groupBy("identity", Messages.ID)
                .count()
                .withColumn(
                    RANK,
                    functions
                        .row_number()
                        .over(Window.partitionBy("identity").orderBy(Messages.ID)))
                .where(col(RANK).leq(col("count")))
                .select(Messages.ID));
  }
}
