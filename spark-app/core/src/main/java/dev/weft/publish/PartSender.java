package dev.weft.publish;

import static java.util.stream.Collectors.joining;

import dev.weft.api.SourceException;
import dev.weft.source.Endpoint;
import dev.weft.source.Link;
import dev.weft.source.TableName;
import java.security.MessageDigest;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Objects;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.VoidFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * Sends one partition into a load table, inside a Spark task. The rows are committed together with
 * the partition's number, which only one attempt can enter, so a retry or a copy adds nothing.
 *
 * @param flagged whether the rows have one more column, which says that a row is gone
 */
record PartSender(
    Endpoint endpoint,
    Warehouse warehouse,
    Layout layout,
    TableName load,
    TableName parts,
    boolean flagged)
    implements VoidFunction<Iterator<InternalRow>> {
  private static final int COLUMNS_SHOWN = 4;

  @Override
  public void call(Iterator<InternalRow> rows) {
    Link link = endpoint.connectToWrite();
    try {
      warehouse.begin(link);
      send(rows, warehouse.open(link, load, layout.columns().size() + (flagged ? 2 : 1)));
      if (link.change(warehouse.markPart(parts, TaskContext.getPartitionId())) == 1) {
        link.connection().commit();
      }
    } catch (SQLException e) {
      // Any other command would wait for the end of a COPY.
      link.abort();
      throw Publisher.refusal(endpoint, e);
    } catch (RuntimeException e) {
      link.abort();
      throw e;
    } finally {
      link.close();
    }
  }

  private void send(Iterator<InternalRow> rows, Warehouse.Sink sink) throws SQLException {
    StructField[] fields = layout.columns().fields();
    int[] identity = layout.identity().stream().mapToInt(layout.columns()::fieldIndex).toArray();
    MessageDigest digest = DigestUtils.getSha256Digest();
    @Nullable String[] texts = new String[fields.length];
    @Nullable Object[] values = new Object[fields.length + (flagged ? 2 : 1)];
    TaskContext task = TaskContext.get();
    while (rows.hasNext()) {
      task.killTaskIfInterrupted();
      InternalRow row = rows.next();
      for (int index = 0; index < fields.length; index++) {
        texts[index] =
            row.isNullAt(index) ? null : Layout.text(row, index, fields[index].dataType());
      }
      for (int index = 0; index < fields.length; index++) {
        String text = texts[index];
        try {
          values[index] = text == null ? null : warehouse.spell(text, fields[index].dataType());
        } catch (Layout.Unfit unfit) {
          throw new SourceException(
              SourceException.Kind.UNREADABLE,
              "the column \"%s\" holds %s in the row with %s, which the database cannot hold.\nReplace such values with a calculator."
                  .formatted(fields[index].name(), unfit.getMessage(), describe(texts, identity)));
        }
      }
      values[fields.length] = warehouse.spellId(layout.idOf(texts, identity, digest));
      if (flagged) {
        values[fields.length + 1] = row.getBoolean(fields.length) ? "1" : "0";
      }
      sink.add(values);
    }
    sink.finish();
  }

  private String describe(@Nullable String[] texts, int[] identity) {
    return Arrays.stream(identity)
        .limit(COLUMNS_SHOWN)
        .mapToObj(
            index ->
                layout.columns().fields()[index].name()
                    + " = "
                    + StringUtils.abbreviate(Objects.toString(texts[index], "NULL"), 40)
                        .replaceAll("\\p{Cc}", " "))
        .collect(joining(", "));
  }
}
