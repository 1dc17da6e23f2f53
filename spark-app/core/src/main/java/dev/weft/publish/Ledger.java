package dev.weft.publish;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.weft.api.SourceException;
import dev.weft.lake.Consumed;
import dev.weft.lake.TableVersion;
import dev.weft.source.Link;
import dev.weft.source.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.types.DataTypes;
import org.slf4j.LoggerFactory;

/**
 * The table {@code weft_published} beside the published ones. It says which version each holds, and
 * is written in the transaction that writes their rows.
 */
record Ledger(Link link, Warehouse warehouse, TableName table) {
  static final String NAME = "weft_published";
  private static final int FORMAT = 1;
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  /**
   * What is known of a published table.
   *
   * @param index the name of an index that only the table which Weft created has
   * @param signature of its {@link Layout}; empty while it is not known what the table holds
   * @param types of the columns that Weft made
   * @param reported the same in the database's own words, which show a change by hand
   * @param comments a hash of those that it has
   */
  record State(
      int format,
      String index,
      long token,
      Consumed version,
      long rows,
      String signature,
      Map<String, String> types,
      Map<String, String> reported,
      String comments) {
    /** Nothing is known of the table, but that it is Weft's. */
    static State unknown(
        String index, long token, Map<String, String> types, Map<String, String> reported) {
      return new State(FORMAT, index, token, new Consumed(-1, ""), 0, "", types, reported, "");
    }

    State holding(
        TableVersion held,
        long newToken,
        Layout layout,
        Map<String, String> newTypes,
        Map<String, String> newReported) {
      return new State(
          FORMAT,
          index,
          newToken,
          held.asConsumed(),
          held.rowCount(),
          layout.signature(),
          newTypes,
          newReported,
          comments);
    }

    State withComments(String hash) {
      return new State(FORMAT, index, token, version, rows, signature, types, reported, hash);
    }
  }

  /** {@code owner} is empty if any pipeline may take the table over. */
  record Entry(String owner, State state) {}

  TableName own() {
    return new TableName(table.schema(), NAME);
  }

  /** The columns of the published table with their types; none if it does not exist. */
  Map<String, String> columns() throws SQLException {
    return warehouse.columnsOf(link, table).stream()
        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  Optional<Entry> read() throws SQLException {
    return warehouse.columnsOf(link, own()).isEmpty() ? Optional.empty() : select("");
  }

  /** Holds the entry until the transaction ends. */
  Optional<Entry> lock() throws SQLException {
    return select(" FOR UPDATE");
  }

  private Optional<Entry> select(String locking) throws SQLException {
    return link
        .list(
            row -> new Entry(row.getString(1), parse(row.getString(2))),
            "SELECT owner, state FROM "
                + warehouse.quote(own())
                + " WHERE table_name = ?"
                + locking,
            table.name())
        .stream()
        .findFirst();
  }

  void create(Entry entry) throws SQLException {
    if (warehouse.columnsOf(link, own()).isEmpty()) {
      warehouse.create(
          link,
          own(),
          List.of(
              "table_name varchar(64) PRIMARY KEY",
              "owner text NOT NULL",
              "state " + warehouse.typeOf(DataTypes.StringType) + " NOT NULL"));
    }
    link.change(
        "INSERT INTO " + warehouse.quote(own()) + " (table_name, owner, state) VALUES (?, ?, ?)",
        table.name(),
        entry.owner(),
        JSON.valueToTree(entry.state()).toString());
  }

  void update(Entry entry) throws SQLException {
    link.change(
        "UPDATE " + warehouse.quote(own()) + " SET owner = ?, state = ? WHERE table_name = ?",
        entry.owner(),
        JSON.valueToTree(entry.state()).toString(),
        table.name());
  }

  private State parse(String json) {
    try {
      if (JSON.readTree(json).path("format").asInt() == FORMAT) {
        return JSON.readValue(json, State.class);
      }
    } catch (JsonProcessingException e) {
      LoggerFactory.getLogger(Ledger.class).warn("The entry of {} is damaged", table, e);
    }
    throw new SourceException(
        SourceException.Kind.UNREADABLE,
        "the entry of \"%s\" in %s is damaged, or of a newer Weft.\nUse that Weft, or drop the table and delete the entry."
            .formatted(table.name(), own()));
  }
}
