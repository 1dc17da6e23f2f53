package dev.weft.publish;

import static java.util.Objects.requireNonNull;

import dev.weft.api.PublishOutcome;
import dev.weft.api.SourceException;
import dev.weft.api.TableRequest;
import dev.weft.lake.Bookkeeping;
import dev.weft.lake.Feed;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.Problems;
import dev.weft.pipeline.Publication;
import dev.weft.pipeline.Source;
import dev.weft.pipeline.Table;
import dev.weft.plan.Plan;
import dev.weft.source.Endpoint;
import dev.weft.source.JdbcExtractor;
import dev.weft.source.Link;
import dev.weft.source.TableName;
import dev.weft.spark.Cancellation;
import dev.weft.transform.Columns;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;

/** Keeps the copies of a pipeline's tables in databases equal to them. */
public record Publisher(SparkSession session, Pipeline pipeline, Cancellation cancellation) {
  static final long ROWS_WORTH_A_CONNECTION = 50_000;

  /**
   * A database to publish to.
   *
   * @param owner tells this lake's tables from those of another that has the same file
   * @param senders how many tasks may send at once
   */
  record Target(Endpoint endpoint, Warehouse warehouse, String owner, int senders) {}

  /** A copy's rows beside those that it should have. */
  public record Pair(
      Dataset<Row> copy, Dataset<Row> expected, Optional<List<String>> key, boolean isBehind) {}

  /** Notes the mistakes that need no database. */
  public static void check(Pipeline pipeline, Plan plan, Problems problems) {

    for (Table table : pipeline.tables()) {
      for (Publication publication : table.header().publication().stream().toList()) {
        Source source = requireNonNull(pipeline.sources().get(publication.to()));
        if (publication.isExchange()) {
          if (Stream.ofNullable(plan.resolved().get(table.name()))
              .anyMatch(resolved -> resolved.key().isEmpty())) {
            problems.add(
                publication.place(),
                "needs a table with a key, by which its rows are routed and replaced.\n"
                    + "Give the table, or the one that it is made from, a \"key\".");
          }
          continue;
        }
        Optional<Warehouse> warehouse = Warehouse.of(source);
        // Which schema is the user's own is not known here.
        Table earlier =
            pipeline.tables().stream()
                .takeWhile(other -> !other.equals(table))
                .filter(
                    other ->
                        other
                            .header()
                            .publication()
                            .filter(
                                copy ->
                                    requireNonNull(pipeline.sources().get(copy.to()))
                                            .url()
                                            .equals(source.url())
                                        && copy.mayBe(publication))
                            .isPresent())
                .findFirst()
                .orElse(null);
        if (warehouse.isEmpty()) {
          problems.add(
              publication.place(),
              "\"%s\" is no PostgreSQL, MySQL or MariaDB database, and no RabbitMQ.\nPublish to one of those."
                  .formatted(source.name()));
        } else if (earlier != null || publication.table().equalsIgnoreCase(Ledger.NAME)) {
          problems.add(
              publication.place(),
              "the name \"%s\" is taken by %s.\nChoose another with table = NAME."
                  .formatted(
                      publication.table(), earlier == null ? "Weft's own table" : earlier.label()));
        } else {
          Stream.concat(
                  Stream.of(publication.table()),
                  Stream.ofNullable(plan.resolved().get(table.name()))
                      .flatMap(resolved -> Arrays.stream(resolved.schema().fieldNames())))
              .filter(name -> !warehouse.get().takesName(name))
              .forEach(
                  name ->
                      problems.add(
                          publication.place(),
                          "the name \"%s\" is too long for the database.\nShorten it."
                              .formatted(name)));
        }
      }
    }
  }

  /** Throws a {@link Failure} and leaves the copy as it was, if it cannot be brought up to date. */
  public PublishOutcome publish(Table table, TableVersion version, long token, boolean full) {
    Instant start = Instant.now();
    Delivery.Done done =
        look(
            table,
            (target, copy) ->
                new Delivery(target, copy, version, layoutOf(table, version), token).execute(full));
    return new PublishOutcome(
        table.label(),
        publicationOf(table).label(),
        done.refresh().mode(),
        done.refresh().reason(),
        done.written(),
        done.removed(),
        Duration.between(start, Instant.now()));
  }

  /** In words, how the copy stands to the lake's version. Throws a mistake if its name is taken. */
  public String standing(Table table, Optional<TableVersion> version) {
    if (publicationOf(table).isExchange()) {
      return Announcer.standing(pipeline, table);
    }
    return look(
        table,
        (target, copy) -> {
          Feed feed =
              version.isEmpty()
                  ? new Feed.Lost("new table")
                  : copy.behind(version.get(), layoutOf(table, version.get()));
          return feed instanceof Feed.Lost lost
              ? "gets all rows: " + lost.why()
              : feed instanceof Feed.Known
                  ? "is behind, and gets the changes"
                  : "gets what changes";
        });
  }

  /** Gives nothing if there is no copy with this version's columns. */
  public <T> Optional<T> readBack(Table table, TableVersion version, Function<Pair, T> reader) {
    Layout layout = layoutOf(table, version);
    record Found(Warehouse warehouse, TableName name, boolean isBehind) {}
    return look(
            table,
            (target, copy) ->
                copy.hasColumnsOf(layout)
                    ? Optional.of(
                        new Found(
                            target.warehouse(),
                            copy.name(),
                            !(version.since(copy.entry().orElseThrow().state().version())
                                instanceof Feed.Empty)))
                    : Optional.<Found>empty())
        .map(
            found -> {
              // A source's column may not be named as Weft's are.
              Map<String, String> renamed = new HashMap<>();
              Arrays.stream(layout.columns().fieldNames())
                  .forEach(name -> renamed.put(name, "c" + renamed.size()));
              TableRequest request =
                  new TableRequest(
                      table.name(),
                      Optional.of(found.name().toString()),
                      Optional.empty(),
                      Optional.empty(),
                      List.of(),
                      List.of(layout.columns().fieldNames()),
                      List.of(),
                      Map.of(),
                      renamed,
                      Optional.empty(),
                      Map.of());
              return read(
                  request, table, layout, version, found.warehouse(), found.isBehind(), reader);
            });
  }

  private <T> T read(
      TableRequest request,
      Table table,
      Layout layout,
      TableVersion version,
      Warehouse warehouse,
      boolean isBehind,
      Function<Pair, T> reader) {
    try (JdbcExtractor database =
        new JdbcExtractor(sourceOf(table), pipeline.timezone(), session)) {
      database.describe(request);
      database.open(List.of(request));
      return reader.apply(
          new Pair(
              each(
                  database.read(request).rows().toDF(layout.columns().fieldNames()),
                  layout,
                  warehouse::restore),
              each(layout.flatten(version.rows()), layout, warehouse::asKept),
              version.bookkeeping().flatMap(Bookkeeping::key),
              isBehind));
    } catch (SourceException e) {
      throw new Failure(publicationOf(table).place(), String.valueOf(e.getMessage()));
    }
  }

  private static Dataset<Row> each(
      Dataset<Row> rows, Layout layout, BiFunction<Column, DataType, Column> change) {
    return rows.select(
        Arrays.stream(layout.columns().fields())
            .map(
                field ->
                    change.apply(Columns.named(field.name()), field.dataType()).as(field.name()))
            .toArray(Column[]::new));
  }

  private interface Work<T> {
    T apply(Target target, PublishedTable copy) throws SQLException;
  }

  private <T> T look(Table table, Work<T> work) {
    Source source = sourceOf(table);
    Publication publication = publicationOf(table);
    Target target =
        new Target(
            new Endpoint(source, pipeline.timezone()),
            Warehouse.of(source).orElseThrow(),
            pipeline.name() + " at " + pipeline.secrets().mask(pipeline.lake().value()),
            Math.max(
                1,
                Math.min(
                    source.maxConnections() - 1, session.sparkContext().defaultParallelism())));
    try (Cancellation own = cancellation.within(Optional.empty());
        Link link = target.endpoint().connectToWrite()) {
      own.onCancel(
          () -> {
            link.cancel();
            link.abort();
          });
      try {
        target.warehouse().begin(link);
        return work.apply(
            target, new PublishedTable(link, target.warehouse(), publication, target.owner()));
      } catch (SQLException e) {
        throw refusal(target.endpoint(), e);
      }
    } catch (Exception e) {
      SourceException fault = ExceptionUtils.throwableOfType(e, SourceException.class);
      if (fault == null) {
        throw e;
      }
      throw placed(
          fault,
          cancellation.reason().orElse(String.valueOf(fault.getMessage())),
          source,
          publication);
    }
  }

  static RuntimeException placed(
      SourceException fault, String message, Source source, Publication publication) {
    return switch (fault.kind()) {
      case WRONG_SOURCE -> new Mistake(source.places().of(fault.key()), message);
      case WRONG_TABLE -> new Mistake(publication.place(), message);
      case UNREACHABLE -> new Failure(source.places().section(), message);
      case MOMENT_LOST, UNREADABLE -> new Failure(publication.place(), message);
    };
  }

  static SourceException refusal(Endpoint endpoint, SQLException error) {
    String remedy =
        "2BP01".equals(error.getSQLState())
            ? "That column is to go, or to get another type. Drop what depends on it, run again,"
                + " and make that anew."
            : String.valueOf(error.getSQLState()).matches("22.*|54.*|42701")
                ? "It cannot hold a value or a column of the table. Change that with a calculator."
                : "Check that the schema exists, that this user may create tables there, and that"
                    + " no reader holds a lock. The next run catches up.";
    return new SourceException(
        SourceException.Kind.UNREADABLE,
        "the database says: " + endpoint.words(error) + "\n" + remedy);
  }

  private Layout layoutOf(Table table, TableVersion version) {
    return Layout.of(table, version, pipeline.timezone());
  }

  private static Publication publicationOf(Table table) {
    return table.header().publication().orElseThrow();
  }

  private Source sourceOf(Table table) {
    return requireNonNull(pipeline.sources().get(publicationOf(table).to()));
  }
}
