package dev.weft.source;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.weft.api.Extractor;
import dev.weft.api.PartedLoad;
import dev.weft.api.SourceChanges;
import dev.weft.api.SourceException;
import dev.weft.api.SourceException.Kind;
import dev.weft.api.TableRequest;
import dev.weft.api.TableShape;
import dev.weft.pipeline.Source;
import dev.weft.spark.Staging;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A database that is read over JDBC. It connects when it is first asked for something. */
public final class JdbcExtractor implements Extractor {
  private final Source source;
  private final SparkSession session;
  private final Endpoint endpoint;
  private final Map<String, SourceTable> tables = new ConcurrentHashMap<>();
  private final Map<String, Opened> opened = new ConcurrentHashMap<>();
  private final Staging staging = new Staging();
  private volatile @Nullable Link lead;
  private @Nullable Catalog catalog;
  private @Nullable Moment moment;
  private @Nullable ConnectionGate gate;

  private final Optional<LogCapture> capture;
  private volatile boolean hasCommitted;

  /**
   * A table at the moment.
   *
   * @param exact needs neither a cursor nor the log, and so can mend a load that was resumed
   */
  private record Opened(
      OpenTable table,
      Splits splits,
      long estimatedRows,
      ChangeFinder exact,
      ChangeFinder finder) {}

  public JdbcExtractor(Source source, ZoneId timezone, SparkSession session) {
    this(source, timezone, session, Optional.empty());
  }

  public JdbcExtractor(
      Source source, ZoneId timezone, SparkSession session, Optional<LogCapture> capture) {
    this.capture = capture;
    this.source = source;
    this.session = session;
    endpoint = new Endpoint(source, timezone);
  }

  @Override
  public TableShape describe(TableRequest request) {
    SourceTable table = resolve(request);
    tables.put(request.name(), table);
    try {
      if (capture.isPresent()) {
        capture.get().check(lead(), request, table);
      }
    } catch (SQLException e) {
      throw endpoint.explain(e, Kind.WRONG_SOURCE, "changes", "Check this user's rights.");
    }
    StructType commented = new StructType();
    for (SourceColumn column : table.columns()) {
      String comment = requireNonNull(catalog).commentOn(table.name(), column.name());
      commented =
          comment.isEmpty()
              ? commented.add(column.lakeName(), column.type())
              : commented.add(column.lakeName(), column.type(), true, comment);
    }
    return new TableShape(
        commented,
        table.key(),
        table.keyEnforced(),
        table.columns().stream()
            .collect(Collectors.toMap(SourceColumn::lakeName, SourceColumn::name)));
  }

  @Override
  public void open(List<TableRequest> requests) {
    try {
      if (capture.isPresent()) {
        capture
            .get()
            .prepare(lead(), requests.stream().collect(toMap(request -> request, this::described)));
      }
      Moment now =
          Moment.open(
              endpoint,
              lead(),
              requests.stream().map(this::described).toList(),
              source.maxConnections(),
              session.sparkContext());
      moment = now;
      ConnectionGate door =
          new ConnectionGate(
              session.sparkContext(), now.readers(), now.sessions(), source.maxRowsPerSecond());
      gate = door;
      if (capture.isPresent()) {
        capture.get().read(lead());
      }
      for (TableRequest request : requests) {
        opened.put(request.name(), openTable(request, now, door.client()));
      }
      if (!now.spansStatements()) {
        lead().close();
      }
    } catch (SQLException e) {
      throw endpoint.explain(
          e, Kind.UNREADABLE, "", "Check this user's rights, and the database's log.");
    }
  }

  private Opened openTable(TableRequest request, Moment now, GateClient client)
      throws SQLException {
    // Until the moment was opened, nothing kept a table from being altered.
    SourceTable table = resolve(request);
    if (!table.shape().equals(described(request).shape())) {
      throw Endpoint.momentLost(
          "the columns of \"%s\" changed while the run began.".formatted(request.name()));
    }
    long estimatedRows = 0;
    Splits splits = Splits.ONE;
    if (now.spansStatements() && table.name() != null) {
      TableSize size = endpoint.dialect().size(lead(), table.name());
      estimatedRows = size.rows();
      splits = split(table, size, now);
    }
    OpenTable open =
        new OpenTable(
            session,
            endpoint,
            table,
            splits.conditions(),
            now.snapshot().orElse(null),
            client,
            new SplitWatch.Patience(
                source.stallTimeout(),
                ((TaskSchedulerImpl) session.sparkContext().taskScheduler()).maxTaskFailures()),
            now.spansStatements());
    ChangeFinder exact = exactFinder(open, request, estimatedRows);
    ChangeFinder own =
        request.cursor().isPresent()
            ? new CursorChanges(open, request, endpoint.origin(), staging)
            : exact;
    return new Opened(
        open,
        splits,
        estimatedRows,
        exact,
        capture.map(log -> log.finder(request.name(), open, own)).orElse(own));
  }

  private ChangeFinder exactFinder(OpenTable open, TableRequest request, long estimatedRows)
      throws SQLException {
    Dialect dialect = endpoint.dialect();
    TableName name = open.table().name();
    if (name == null || !open.holdsOneMoment() || !dialect.hasChecksums(lead(), name)) {
      return new ChangeFinder.Blind();
    }
    // An old row can begin to match a condition, which its version would not show.
    Optional<RowVersions.Mark> mark =
        request.where().isEmpty() ? dialect.rowVersions(lead(), name) : Optional.empty();
    return mark.isPresent()
        ? new RowVersions(open, mark.get(), staging)
        : new Checksums(open, estimatedRows);
  }

  private Splits split(SourceTable table, TableSize size, Moment now) throws SQLException {
    Splits found = endpoint.dialect().splits(lead(), table, size, readers(now));
    return found.bounds().isEmpty()
        ? found
        : new Splits(
            found.conditions(), found.bounds(), endpoint.dialect().splitOrder(lead(), table));
  }

  private int readers(Moment now) {
    return Math.min(now.readers(), session.sparkContext().defaultParallelism());
  }

  @Override
  public Optional<PartedLoad> inParts(TableRequest request, String progress, long rowsPerPart) {
    Opened open = opened(request);
    Splits all = open.splits();
    if (all.bounds().isEmpty()) {
      return Optional.empty();
    }
    int readers = readers(requireNonNull(moment));
    double rounds =
        (double) all.conditions().size()
            * rowsPerPart
            / Math.max(1, open.estimatedRows())
            / readers;
    return ResumableLoad.of(
        open.table(),
        all,
        readers * (int) Math.min(all.conditions().size(), Math.max(1, Math.ceil(rounds))),
        open.exact(),
        progress,
        staging);
  }

  @Override
  public Extract read(TableRequest request) {
    return opened(request).table().rows(SourceTable.EVERY_ROW);
  }

  @Override
  public SourceChanges changes(TableRequest request, Stored stored) {
    return opened(request).finder().since(stored);
  }

  @Override
  public String position(TableRequest request) {
    return opened(request).finder().position();
  }

  @Override
  public void committed(TableRequest table) {
    hasCommitted = true;
  }

  @Override
  public void cancel() {
    capture.ifPresent(LogCapture::cancel);
    Link link = lead;
    if (link != null) {
      link.cancel();
    }
  }

  @Override
  public synchronized void close() {
    if (gate != null && !session.sparkContext().isStopped()) {
      gate.close();
      staging.close();
    }
    gate = null;
    Stream.concat(
            Stream.ofNullable(lead),
            Stream.ofNullable(moment).flatMap(now -> now.sessions().stream()))
        .forEach(Link::close);
    if (hasCommitted) {
      hasCommitted = false;
      capture.ifPresent(LogCapture::confirm);
    }
  }

  private SourceTable resolve(TableRequest request) {
    if (catalog == null) {
      try {
        catalog = new Catalog(lead(), endpoint.dialect());
      } catch (SQLException e) {
        throw endpoint.explain(e, Kind.WRONG_SOURCE, "", "Check \"url\" and this user's rights.");
      }
    }
    return new TableDescriber(lead(), endpoint, catalog, request).describe();
  }

  private SourceTable described(TableRequest request) {
    return requireNonNull(tables.get(request.name()));
  }

  private Opened opened(TableRequest request) {
    return requireNonNull(opened.get(request.name()));
  }

  private Link lead() {
    Link link = lead;
    if (link == null) {
      if (source.maxConnections() < 2 && endpoint.dialect() instanceof PostgresDialect) {
        throw new SourceException(
            Kind.WRONG_SOURCE,
            "max-connections",
            "must be at least 2 for PostgreSQL.\n"
                + "One connection holds the run's snapshot, and the others read.");
      }
      link = endpoint.connect();
      lead = link;
    }
    return link;
  }
}
