package dev.weft.source;

import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/**
 * The connections that tasks of this process are done with, outside any transaction. A login costs
 * the source more than most splits of an incremental run do.
 */
final class SpareLinks implements AutoCloseable {
  private final Deque<Link> links = new ArrayDeque<>();
  private boolean closed;

  /** The server may have dropped one that was idle. */
  Optional<Link> take() {
    Optional<Link> spare = next();
    while (spare.isPresent() && !spare.get().isAlive()) {
      spare.get().abort();
      spare = next();
    }
    return spare;
  }

  /** Ends the connection's transaction, and keeps it or closes it. */
  void keep(Link link) {
    try {
      link.connection().rollback();
      link.connection().setAutoCommit(true);
      add(link);
    } catch (SQLException e) {
      link.close();
    }
  }

  private synchronized Optional<Link> next() {
    return Optional.ofNullable(links.poll());
  }

  private synchronized void add(Link link) {
    links.push(link);
    if (closed) {
      close();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    links.forEach(Link::close);
    links.clear();
  }
}
