package dev.weft.publish;

import dev.weft.api.SourceException;
import dev.weft.lake.Feed;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Publication;
import dev.weft.source.Link;
import dev.weft.source.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** What a database has under a publication's name, as of one look. */
final class PublishedTable {
  private final Ledger ledger;
  private final Optional<Ledger.Entry> entry;
  private final List<String> columns;

  /** Throws if the name belongs to a table that is not this owner's. */
  PublishedTable(Link link, Warehouse warehouse, Publication publication, String owner)
      throws SQLException {
    ledger = new Ledger(link, warehouse, warehouse.locate(link, publication));
    entry = ledger.read();
    columns = warehouse.columnsOf(link, name());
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

  List<String> columns() {
    return columns;
  }

  boolean exists() {
    return !columns.isEmpty();
  }

  boolean hasColumnsOf(Layout layout) {
    return exists()
        && entry.orElseThrow().state().signature().equals(layout.signature())
        && columns.containsAll(List.of(layout.columns().fieldNames()));
  }

  /** How the lake's version differs from the one that this table holds. */
  Feed behind(TableVersion version, Layout layout) throws SQLException {
    if (!hasColumnsOf(layout)) {
      return new Feed.Lost(exists() ? "its columns or key changed" : "new table");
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
