package dev.weft.publish;

import dev.weft.api.SourceException;
import dev.weft.lake.Feed;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Publication;
import dev.weft.source.Link;
import dev.weft.source.TableName;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a database has under a publication's name, as of one look. */
final class PublishedTable {
  private final Ledger ledger;
  private final Optional<Ledger.Entry> entry;
  private final Map<String, String> columns;

  /** Throws if the name belongs to a table that is not this owner's. */
  PublishedTable(Link link, Warehouse warehouse, Publication publication, String owner)
      throws SQLException {
    ledger = new Ledger(link, warehouse, warehouse.locate(link, publication));
    entry = ledger.read();
    columns = ledger.columns();
    if (exists()
        && (entry.isEmpty() || !warehouse.hasIndex(link, name(), entry.get().state().index()))) {
      throw new SourceException(
          SourceException.Kind.WRONG_TABLE,
          "the database has a table %s that Weft did not create, and so will not touch.\nPublish under another name with table = NAME, or drop that table."
              .formatted(name()));
    } else if (exists() && !List.of("", owner).contains(entry.orElseThrow().owner())) {
      throw new SourceException(
          SourceException.Kind.WRONG_TABLE,
          "%s is published by another pipeline or lake: %s.\nPublish under another name. If the lake has only moved, set the table's owner to '' in %s."
              .formatted(name(), entry.orElseThrow().owner(), ledger.own()));
    }
  }

  TableName name() {
    return ledger.table();
  }

  Ledger ledger() {
    return ledger;
  }

  Optional<Ledger.Entry> entry() {
    return entry;
  }

  Set<String> columns() {
    return columns.keySet();
  }

  /** Whether a column is there, with the type that Weft left it with. */
  boolean isIntact(String column) {
    return columns.containsKey(column)
        && columns.get(column).equals(entry.orElseThrow().state().reported().get(column));
  }

  boolean exists() {
    return !columns.isEmpty();
  }

  boolean hasColumnsOf(Layout layout) {
    return exists()
        && entry.orElseThrow().state().signature().equals(layout.signature())
        && Arrays.stream(layout.columns().fieldNames()).allMatch(this::isIntact);
  }

  /** How the lake's version differs from the one that this table holds. */
  Feed behind(TableVersion version, Layout layout) throws SQLException {
    if (!hasColumnsOf(layout)) {
      return new Feed.Lost(
          !exists()
              ? "new table"
              : entry.orElseThrow().state().signature().isEmpty()
                  ? "the last attempt was interrupted"
                  : "its columns or key changed");
    }
    Ledger.State state = entry.orElseThrow().state();
    if (ledger
            .link()
            .one(row -> row.getLong(1), "SELECT count(*) FROM " + ledger.warehouse().quote(name()))
        != state.rows()) {
      return new Feed.Lost("another program changed its rows");
    }
    Feed feed = version.since(state.version());
    return feed instanceof Feed.Lost lost ? new Feed.Lost("the lake's table " + lost.why()) : feed;
  }
}
