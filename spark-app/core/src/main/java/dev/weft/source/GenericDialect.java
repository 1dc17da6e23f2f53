package dev.weft.source;

import java.sql.JDBCType;
import java.time.OffsetDateTime;
import java.util.Arrays;
import org.apache.spark.sql.jdbc.JdbcDialect;
import org.apache.spark.sql.jdbc.JdbcDialects;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.TimestampType;
import scala.Option;

/** Any other database: one statement for each table, with Spark JDBC's knowledge of its vendor. */
final class GenericDialect implements Dialect {
  private static final long serialVersionUID = 1L;

  private final JdbcDialect vendor;

  GenericDialect(String url) {
    vendor = JdbcDialects.get(url);
  }

  @Override
  public String quote(String name) {
    return vendor.quoteIdentifier(name);
  }

  /** Asks Spark only about types that JDBC does not define, such as Oracle's BINARY_DOUBLE. */
  @Override
  public Mapping map(String column, SourceType type) {
    if (Arrays.stream(JDBCType.values())
        .anyMatch(standard -> standard.getVendorTypeNumber() == type.jdbcType())) {
      return StandardTypes.map(column, type);
    }
    Option<DataType> known =
        vendor.getCatalystType(
            type.jdbcType(),
            type.name(),
            type.precision(),
            new MetadataBuilder().putLong("scale", type.scale()));
    if (known.isDefined() && known.get() instanceof NumericType) {
      return Mapping.number(column, known.get());
    } else if (known.isDefined() && known.get() instanceof TimestampType) {
      return Mapping.as(OffsetDateTime.class, column, known.get());
    }
    return Mapping.text(column);
  }
}
