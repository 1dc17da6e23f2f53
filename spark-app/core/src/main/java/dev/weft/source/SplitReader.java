package dev.weft.source;

import static java.util.Objects.requireNonNull;

import dev.weft.api.SourceException;
import dev.weft.api.SourceException.Kind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SpecificInternalRow;
import org.apache.spark.util.LongAccumulator;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * Streams one split inside a Spark task.
 *
 * @param invalidDates counts, by column index, the dates that became NULL
 */
record SplitReader(
    Endpoint endpoint,
    SourceTable table,
    @Nullable String snapshot,
    GateClient gate,
    SplitWatch.Patience patience,
    Map<Integer, LongAccumulator> invalidDates)
    implements FlatMapFunction<Fragment, InternalRow> {
  private static final long MILLIS_BEFORE_FIRST_RETRY = 300;
  private static final String TRANSACTION_LOST_IN_FAILOVER = "25S03";
  private static final int COLUMNS_SHOWN_WITHOUT_KEY = 3;

  @Override
  public Iterator<InternalRow> call(Fragment query) throws InterruptedException {
    TaskContext task = TaskContext.get();
    if (task.attemptNumber() > 0) {
      // Spark retries a failed task at once.
      long millis = MILLIS_BEFORE_FIRST_RETRY << Math.min(task.attemptNumber() - 1, 5);
      Thread.sleep(ThreadLocalRandom.current().nextLong(millis / 2, millis * 3 / 2));
    }
    Optional<Link> lent = gate.enter(task);
    Link link = lent.or(() -> gate.spares().flatMap(SpareLinks::take)).orElseGet(endpoint::connect);
    Rows rows = new Rows(task, link, lent.isPresent(), query);
    task.addTaskCompletionListener((TaskCompletionListener) ended -> rows.close());
    rows.open();
    return rows;
  }

  /** Gives the same row object each time; Spark copies it before it asks for the next. */
  private final class Rows implements Iterator<InternalRow> {
    private final TaskContext task;
    private final Link link;
    private final boolean lent;
    private final RowCursor cursor;
    private final InternalRow row = new SpecificInternalRow(table.shape().schema());
    private final SplitWatch watch;
    private long rowsRead;
    private boolean readAll;
    private boolean closed;
    private boolean ready;

    Rows(TaskContext task, Link link, boolean lent, Fragment query) {
      this.task = task;
      this.link = link;
      this.lent = lent;
      cursor = endpoint.dialect().cursor(link, table, query);
      watch = new SplitWatch(task, cursor, link, lent, gate, patience);
    }

    void open() {
      watch.start();
      watch.step();
      if (!lent) {
        try {
          endpoint.dialect().begin(link, Optional.ofNullable(snapshot));
        } catch (SQLException e) {
          watch.throwIfStopped();
          throw Endpoint.momentLost("the run's snapshot is gone: " + endpoint.words(e));
        }
      }
      try {
        endpoint.dialect().bindParameters(link, table.parameters());
        cursor.open();
      } catch (SQLException e) {
        throw explain(e);
      }
      watch.step();
    }

    @Override
    public boolean hasNext() {
      if (!ready && !closed) {
        try {
          gate.takeRow();
          watch.step();
          ready = cursor.next();
          watch.step();
          watch.throwIfStopped();
          if (ready) {
            rowsRead++;
            copyRow();
          } else {
            requireOneMoment();
            readAll = true;
            close();
          }
        } catch (SQLException e) {
          throw explain(e);
        } catch (InterruptedException e) {
          throw ExceptionUtils.asRuntimeException(e);
        }
      }
      return ready;
    }

    @Override
    public InternalRow next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      ready = false;
      return row;
    }

    private void requireOneMoment() throws SQLException {
      Optional<String> moved = endpoint.dialect().tableOutsideSnapshot(link);
      if (moved.isPresent()) {
        throw Endpoint.momentLost(
            moved.get() + " was truncated, rewritten or attached after the run's snapshot.");
      }
    }

    private void copyRow() throws SQLException {
      ExactValues.Inexact inexact = null;
      int inexactColumn = 0;
      for (int column = 0; column < row.numFields(); column++) {
        try {
          if (!cursor.copy(column, row)) {
            requireNonNull(invalidDates.get(column)).add(1);
          }
        } catch (ExactValues.Inexact e) {
          // The other columns are still wanted, to say which row this is.
          row.setNullAt(column);
          inexact = e;
          inexactColumn = column;
        }
      }
      if (inexact != null) {
        throw refusal(table.columns().get(inexactColumn), String.valueOf(inexact.getMessage()));
      }
    }

    private SourceException refusal(SourceColumn refused, String value) {
      List<String> parts = new ArrayList<>();
      for (int index = 0; index < row.numFields(); index++) {
        SourceColumn column = table.columns().get(index);
        if (table.key().isEmpty()
            ? index < COLUMNS_SHOWN_WITHOUT_KEY
            : table.key().contains(column.lakeName())) {
          String shown =
              column.equals(refused)
                  ? value
                  : new Literal(
                          row.isNullAt(index) ? null : row.get(index, column.type()), column.type())
                      .toString();
          parts.add(column.name() + " = " + StringUtils.abbreviate(shown, 40));
        }
      }
      return new SourceException(
          Kind.UNREADABLE,
          "types",
          "the column \"%1$s\" holds %2$s in the row with %3$s, which does not fit %4$s exactly.\nGive it a type that fits, such as types { \"%1$s\" = %5$s }, or mend the value."
              .formatted(
                  refused.name(),
                  value,
                  String.join(", ", parts),
                  refused.type().simpleString(),
                  ExactValues.roomierType(value, refused.type())));
    }

    private SourceException explain(SQLException error) {
      watch.throwIfStopped();
      if (TRANSACTION_LOST_IN_FAILOVER.equals(error.getSQLState())) {
        // The driver has connected again, so the session would look sound to the next reader.
        link.close();
      }
      return lent && !link.isAlive()
          ? Endpoint.momentLost(endpoint.words(error))
          : endpoint.explain(
              error,
              Kind.UNREADABLE,
              "",
              "Mend the table's query or the data, or see the database's log.");
    }

    void close() {
      if (!closed) {
        closed = true;
        long longestWaitMillis = watch.end();
        task.taskMetrics().inputMetrics().incRecordsRead(rowsRead);
        cursor.close();
        if (readAll && !watch.isStopped() && gate.spares().isPresent()) {
          gate.spares().get().keep(link);
        } else if (!lent || !link.isAlive()) {
          link.close();
        }
        gate.leave(task, longestWaitMillis);
      }
    }
  }
}
