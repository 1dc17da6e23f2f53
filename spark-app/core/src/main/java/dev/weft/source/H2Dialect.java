package dev.weft.source;

import dev.weft.pipeline.Names;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** H2, embedded or as a server. */
final class H2Dialect implements Dialect {
  private static final long serialVersionUID = 1L;
  private static final Pattern FILE_URL =
      Pattern.compile("jdbc:h2:(?!mem:|tcp:|ssl:|zip:|~)(?:file:)?([^;]+)(.*)");

  @Override
  public String url(String written, Path folder) {
    Matcher file = FILE_URL.matcher(written);
    return file.matches()
        ? "jdbc:h2:" + folder.resolve(file.group(1)).normalize() + file.group(2)
        : written;
  }

  @Override
  public Map<String, String> propertiesToWrite(String url) {
    Map<String, String> properties = new HashMap<>(properties(url));
    properties.remove("ACCESS_MODE_DATA");
    return properties;
  }

  /** H2 would otherwise make an empty database of a mistyped path. */
  @Override
  public Map<String, String> properties(String url) {
    String settings = Names.fold(url);
    boolean ownsFile =
        FILE_URL.matcher(url).matches()
            && !settings.contains("auto_server")
            && !settings.contains("access_mode_data");
    Map<String, String> properties =
        new HashMap<>(ownsFile ? Map.of("ACCESS_MODE_DATA", "r") : Map.of());
    if (!settings.contains("ifexists") && !settings.contains(";init=")) {
      properties.put("IFEXISTS", "TRUE");
    }
    return properties;
  }

  @Override
  public void prepareSession(Link link, ZoneId timezone) throws SQLException {
    Dialect.super.prepareSession(link, timezone);
    link.execute(
        "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SNAPSHOT",
        "SET LAZY_QUERY_EXECUTION TRUE",
        "SET TIME ZONE '" + timezone.getId() + "'");
  }

  @Override
  public boolean enforcesPrimaryKey(Link link, TableName table) {
    return true;
  }

  @Override
  public Mapping map(String column, SourceType type) {
    return switch (type.name()) {
      case "uuid" -> Mapping.text(column);
      case "decfloat" -> Mapping.text(column).withType(StandardTypes.decimal(0, 0));
      default -> StandardTypes.map(column, type);
    };
  }

  /** The first query that touches a table takes the snapshot of all tables. */
  @Override
  public void begin(Link link, Optional<String> exportedSnapshot) throws SQLException {
    link.connection().setAutoCommit(false);
    link.list(row -> true, "SELECT 1 FROM INFORMATION_SCHEMA.INFORMATION_SCHEMA_CATALOG_NAME");
  }

  /** A commit meanwhile needs a change that was pending before, or one that moves the counters. */
  @Override
  public boolean beginTogether(Link observer, List<SourceTable> tables, Link.Action beginAll)
      throws SQLException {
    String counters =
        "SELECT SUM(LAST_MODIFICATION) FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA <>"
            + " 'INFORMATION_SCHEMA' AND TABLE_TYPE = 'BASE TABLE'";
    // The random number keeps H2 from answering with the last result.
    String fresh = counters + " AND RAND() < 2";
    long before = observer.one(row -> row.getLong(1), fresh);
    // Only an administrator sees more than one session.
    if (!observer.one(
        row -> row.getBoolean(1),
        "SELECT COUNT(*) > 1 AND NOT BOOL_OR(CONTAINS_UNCOMMITTED) FROM"
            + " INFORMATION_SCHEMA.SESSIONS")) {
      return false;
    }
    beginAll.run();
    return before == observer.one(row -> row.getLong(1), fresh);
  }

  @Override
  public TableSize size(Link link, TableName table) throws SQLException {
    return link.one(
        row -> new TableSize(row.getLong(1), 0),
        "SELECT SUM(ROW_COUNT_ESTIMATE) FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = ? AND"
            + " TABLE_NAME = ? AND TABLE_TYPE = 'BASE TABLE'",
        table.schema(),
        table.name());
  }

  @Override
  public Splits splits(Link link, SourceTable table, TableSize size, int readers)
      throws SQLException {
    return KeyRanges.split(link, table, List.of("_ROWID_"), size, readers);
  }
}
