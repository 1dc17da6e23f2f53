package dev.weft.bench;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicInteger;

/** What happens in the source between two runs. Each time takes other rows. */
final class SourceChange {
  private static final String RECENT =
      """
      CREATE TEMP TABLE picked AS
        SELECT o_orderkey AS k, row_number() OVER () AS n, (SELECT max(o_orderkey) FROM orders) AS top
        FROM (SELECT o_orderkey FROM (SELECT o_orderkey FROM orders ORDER BY 1 DESC LIMIT 20 * :orders) high
              ORDER BY random() LIMIT :orders) few;
      ANALYZE picked;
      INSERT INTO orders SELECT top + n, o_custkey, o_orderstatus, o_totalprice, o_orderdate,
        o_orderpriority, o_clerk, o_shippriority, o_comment
        FROM orders JOIN picked ON k = o_orderkey WHERE n % 3 = 0;
      INSERT INTO lineitem SELECT top + n, l_partkey, l_suppkey, l_linenumber, l_quantity,
        l_extendedprice, l_discount, l_tax, l_returnflag, l_linestatus, l_shipdate, l_commitdate,
        l_receiptdate, l_shipinstruct, l_shipmode, l_comment
        FROM lineitem JOIN picked ON k = l_orderkey WHERE n % 3 = 0;
      UPDATE orders SET o_totalprice = o_totalprice + 1 FROM picked WHERE k = o_orderkey AND n % 3 = 1;
      UPDATE lineitem SET l_extendedprice = l_extendedprice + 1, l_receiptdate = l_receiptdate + 3
        FROM picked WHERE k = l_orderkey AND n % 3 = 1;
      DELETE FROM lineitem USING picked WHERE k = l_orderkey AND n % 3 = 2;
      DELETE FROM orders USING picked WHERE k = o_orderkey AND n % 3 = 2
      """;
  private static final String SCATTERED =
      """
      UPDATE lineitem SET l_extendedprice = l_extendedprice + 1, l_receiptdate = l_receiptdate + 3
        WHERE random() < 0.001;
      UPDATE supplier SET s_name = 'Renamed ' || left(md5(s_name), 12)
        WHERE s_suppkey IN (SELECT s_suppkey FROM supplier ORDER BY random() LIMIT 5)
      """;
  private static final AtomicInteger APPLIED = new AtomicInteger();

  private SourceChange() {}

  /**
   * 0.1% of the orders and their lines, among the highest 2% of the keys: a third each new, updated
   * and deleted.
   */
  static void recent() throws SQLException {
    apply(RECENT.replace(":orders", "(SELECT count(*) / 1000 FROM orders)"));
  }

  /** The same with a set number of orders, among twenty times as many. */
  static void recent(long orders) throws SQLException {
    apply(RECENT.replace(":orders", Long.toString(orders)));
  }

  /** 0.1% of the lines at random keys, and five suppliers renamed. */
  static void scattered() throws SQLException {
    apply(SCATTERED);
  }

  private static void apply(String sql) throws SQLException {
    try (Connection database = SourceData.connect();
        Statement statement = database.createStatement()) {
      statement.execute("SELECT setseed(1.0 / " + APPLIED.incrementAndGet() + ");" + sql);
    }
  }
}
