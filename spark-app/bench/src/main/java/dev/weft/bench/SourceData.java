package dev.weft.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/** Fills PostgreSQL with the TPC-H-shaped tables. */
final class SourceData {
  private static final Map<String, String> KEYS =
      Map.of(
          "lineitem",
          "l_orderkey, l_linenumber",
          "orders",
          "o_orderkey",
          "customer",
          "c_custkey",
          "part",
          "p_partkey",
          "supplier",
          "s_suppkey",
          "nation",
          "n_nationkey");

  private SourceData() {}

  static Connection connect() throws SQLException {
    return DriverManager.getConnection(
        System.getenv("BENCH_URL"), System.getenv("BENCH_USER"), System.getenv("BENCH_PASSWORD"));
  }

  static void load(double scale) throws SQLException, IOException {
    System.err.println("Loading the source at scale " + scale);
    try (Connection database = connect();
        Statement statement = database.createStatement()) {
      for (String name : Baseline.TABLES) {
        TpchTable<?> table = TpchTable.getTable(name);
        statement.execute("DROP TABLE IF EXISTS " + name + " CASCADE");
        database.setAutoCommit(false);
        statement.execute(
            "CREATE TABLE %s (%s)"
                .formatted(
                    name,
                    table.getColumns().stream()
                        .map(SourceData::definition)
                        .collect(joining(", "))));
        OutputStream copy =
            new PGCopyOutputStream(
                database.unwrap(PGConnection.class),
                "COPY " + name + " FROM STDIN (DELIMITER '|', FREEZE)");
        try (Writer lines = new BufferedWriter(new OutputStreamWriter(copy, UTF_8))) {
          for (TpchEntity row : table.createGenerator(scale, 1, 1)) {
            lines.append(StringUtils.chop(row.toLine())).append('\n');
          }
        }
        database.setAutoCommit(true);
        statement.execute("ALTER TABLE %s ADD PRIMARY KEY (%s)".formatted(name, KEYS.get(name)));
      }
      statement.execute("VACUUM ANALYZE");
      statement.execute("CHECKPOINT");
    }
  }

  /** A virtual machine may drop from its cache what was not read for some minutes. */
  static void bringIntoCache() throws SQLException {
    try (Connection database = connect();
        Statement statement = database.createStatement()) {
      for (String name : Baseline.TABLES) {
        statement.execute("SELECT count(xmin) FROM " + name);
      }
    }
  }

  private static String definition(TpchColumn<?> column) {
    return column.getColumnName()
        + switch (column.getType().getBase()) {
          case IDENTIFIER -> " bigint";
          case INTEGER -> " integer";
          case DATE -> " date";
          case DOUBLE -> " numeric(15, 2)";
          case VARCHAR -> " varchar(" + column.getType().getPrecision().orElseThrow() + ")";
        }
        + " NOT NULL";
  }
}
