package dev.weft.pipeline;

import java.util.List;

/**
 * A silver or gold table that is one Spark query.
 *
 * @param refreshBy columns whose groups can be computed alone
 * @param madeOf the tables that the query names, once a SQL parser has found them
 */
public record QueryTable(
    Table.Header header, Text sql, List<Text> key, List<Text> refreshBy, List<Text> madeOf)
    implements Table {

  public QueryTable reading(List<Text> tables) {
    return new QueryTable(header, sql, key, refreshBy, tables);
  }

  @Override
  public String meaning() {
    return List.of(sql, key).toString();
  }
}
