package dev.weft.publish;

import dev.weft.api.PublishOutcome;
import dev.weft.api.TableOutcome;
import dev.weft.lake.Lake;
import dev.weft.pipeline.CatalogEntries;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Table;
import dev.weft.spark.Metastore;
import dev.weft.spark.SparkMessages;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import scala.jdk.javaapi.CollectionConverters;
import scala.jdk.javaapi.OptionConverters;

/** Enters the lake's tables in Spark's catalog, by their location. The catalog holds no copy. */
public record Registrar(
    SparkSession session, Pipeline pipeline, Lake lake, CatalogEntries entries) {
  /** Throws a {@link Failure} if a name belongs to another table. */
  public PublishOutcome register(List<Table> tables) {
    Instant start = Instant.now();
    boolean hasMetastore = session.conf().get(Metastore.IMPLEMENTATION).equals(Metastore.HIVE);
    if (!hasMetastore
        && Metastore.isConfigured(CollectionConverters.asJava(session.conf().getAll()))) {
      throw new Failure(
          entries.place(),
          "this Spark has no Hive client, so it cannot reach the metastore.\n"
              + "Run Weft with the spark-submit of a full Spark, or of pyspark.");
    }
    long entered =
        tables.stream()
            .filter(table -> entries.layers().contains(table.layer()))
            .filter(this::register)
            .count();
    return new PublishOutcome(
        CatalogEntries.KEY,
        hasMetastore
            ? "the Hive metastore"
            : "this process only, since no Hive metastore is configured",
        entered == 0 ? TableOutcome.Mode.UNCHANGED : TableOutcome.Mode.INCREMENTAL,
        entered == 0 ? "all tables are registered" : "new tables",
        entered,
        0,
        Duration.between(start, Instant.now()));
  }

  /** Gives whether the table was new to the catalog. */
  private boolean register(Table table) {
    String database = entries.prefix() + table.layer().label();
    String name =
        QuotingUtils.quoteIdentifier(database) + "." + QuotingUtils.quoteIdentifier(table.name());
    URI location = lake.locationOf(table);
    SessionCatalog catalog = session.sessionState().catalog();
    TableIdentifier identifier = TableIdentifier.apply(table.name(), scala.Option.apply(database));
    try {
      if (!catalog.tableExists(identifier)) {
        session.sql("CREATE DATABASE IF NOT EXISTS " + QuotingUtils.quoteIdentifier(database));
        session.catalog().createTable(name, new Path(location).toString(), "delta");
        return true;
      }
      Optional<URI> other =
          OptionConverters.toJava(catalog.getTableMetadata(identifier).storage().locationUri());
      if (other.map(Path::new).equals(Optional.of(new Path(location)))) {
        return false;
      }
    } catch (Exception e) {
      throw new Failure(
          entries.place(),
          pipeline
              .secrets()
              .mask(
                  "cannot register %s.%s: %s\nCheck the metastore and this user's rights. The next run catches up."
                      .formatted(
                          database,
                          table.name(),
                          SparkMessages.brief(ExceptionUtils.getRootCause(e)))));
    }
    throw new Failure(
        entries.place(),
        "the catalog has a table %s.%s that is stored elsewhere.\nSet catalog.prefix, or drop that table."
            .formatted(database, table.name()));
  }
}
