package dev.weft.source;

import static java.util.Objects.requireNonNull;

import dev.weft.api.Extractor;
import dev.weft.api.ExtractorFactory;
import dev.weft.api.Plugin;
import dev.weft.api.Settings;
import dev.weft.api.SourceChanges;
import dev.weft.api.SourceException;
import dev.weft.api.TableRequest;
import dev.weft.api.TableShape;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Given;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.pipeline.Pipeline;
import dev.weft.pipeline.PluginUse;
import dev.weft.plugin.Declared;
import dev.weft.plugin.Plugins;
import dev.weft.transform.Columns;
import dev.weft.transform.ExactCast;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.slf4j.LoggerFactory;

/**
 * A plugin's extractor with what every bronze table has: the choice of its columns, and faults in
 * the user's words. So no plugin can store a column that the file excludes.
 */
public final class PluginExtractor implements Extractor {
  private final ExtractorFactory factory;
  private final Extractor plugin;
  private final Pipeline pipeline;
  private final Map<String, Described> tables = new ConcurrentHashMap<>();
  private boolean closed;

  private record Described(TableRequest request, StructType schema, ColumnChoice choice) {}

  private PluginExtractor(
      ExtractorFactory factory, Settings settings, Pipeline pipeline, SparkSession session) {
    this.factory = factory;
    this.pipeline = pipeline;
    plugin = ask(() -> factory.create(settings, session));
  }

  /** Throws the mistakes of the source's keys. */
  public static Extractor of(
      PluginUse use, Plugins plugins, Pipeline pipeline, SparkSession session) {
    List<String> types =
        Stream.concat(
                Stream.of("jdbc", "rabbitmq", "kafka"),
                plugins.extractors().stream().map(Plugin::name))
            .toList();
    ExtractorFactory factory =
        Plugins.named(plugins.extractors(), use.type().value())
            .orElseThrow(
                () ->
                    new Mistake(
                        use.type().place(), Names.unknown("type", use.type().value(), types)));
    Settings settings = new Declared(factory.settings()).check(use.settings());
    try {
      return new PluginExtractor(factory, settings, pipeline, session);
    } catch (SourceException e) {
      throw new Mistake(use.settings().place(), String.valueOf(e.getMessage()));
    }
  }

  private <T> T ask(Supplier<T> question) {
    try {
      return question.get();
    } catch (SourceException e) {
      throw new SourceException(
          e.kind(), e.key(), pipeline.secrets().mask(String.valueOf(e.getMessage())));
    } catch (Exception | LinkageError e) {
      throw new SourceException(
          SourceException.Kind.UNREACHABLE,
          pipeline
              .secrets()
              .mask(
                  "%s failed: %s\nCheck the source and its settings, or mend the plugin."
                      .formatted(factory.name(), ExceptionUtils.getRootCauseMessage(e))));
    }
  }

  private void tell(Runnable call) {
    ask(
        () -> {
          call.run();
          return true;
        });
  }

  @Override
  public TableShape describe(TableRequest table) {
    Given given = ((BronzeTable) pipeline.table(table.name()).orElseThrow()).settings();
    TableRequest request =
        new TableRequest(
            table.name(),
            table.table(),
            table.query(),
            table.where(),
            table.key(),
            table.columns(),
            table.exclude(),
            table.types(),
            table.rename(),
            table.cursor(),
            table.parameters(),
            new Declared(factory.tableSettings()).check(given));
    TableShape whole = ask(() -> plugin.describe(request));
    ColumnChoice choice =
        new ColumnChoice(table, List.of(whole.schema().fieldNames()), whole.key());
    tables.put(table.name(), new Described(request, whole.schema(), choice));
    StructType schema = new StructType();
    for (String column : choice.chosen()) {
      schema =
          schema.add(
              choice.lakeName(column),
              choice.typeOf(column).orElse(whole.schema().apply(column).dataType()).asNullable());
    }
    return new TableShape(
        schema,
        choice.key().stream().map(choice::lakeName).toList(),
        whole.keyEnforced()
            && table.key().isEmpty()
            && choice.key().stream().allMatch(column -> choice.typeOf(column).isEmpty()),
        choice.sourceNames());
  }

  private Described described(TableRequest table) {
    return requireNonNull(tables.get(table.name()));
  }

  private static Dataset<Row> asStored(Dataset<Row> rows, List<String> columns, Described table) {
    return rows.select(
        columns.stream()
            .map(
                column -> {
                  DataType type =
                      table.choice().typeOf(column).orElse(table.schema().apply(column).dataType());
                  String name = table.choice().lakeName(column);
                  return DataType.equalsIgnoreNullability(
                          type, rows.schema().apply(column).dataType())
                      ? Columns.named(column).as(name)
                      : ExactCast.of(
                          Columns.named(column),
                          rows.schema().apply(column).dataType(),
                          DataTypes.createStructField(name, type, true));
                })
            .toArray(Column[]::new));
  }

  private Extract asStored(Extract extract, Described table) {
    return new Extract() {
      @Override
      public Dataset<Row> rows() {
        return ask(() -> asStored(extract.rows(), table.choice().chosen(), table));
      }

      @Override
      public List<String> warnings() {
        return ask(extract::warnings).stream().map(pipeline.secrets()::mask).toList();
      }
    };
  }

  @Override
  public void open(List<TableRequest> requests) {
    tell(() -> plugin.open(requests.stream().map(table -> described(table).request()).toList()));
  }

  @Override
  public Extract read(TableRequest table) {
    return asStored(ask(() -> plugin.read(described(table).request())), described(table));
  }

  @Override
  public SourceChanges changes(TableRequest table, Stored stored) {
    Described known = described(table);
    List<String> chosen = known.choice().chosen();
    Stored underOwnNames =
        new Stored(
            stored.position(),
            stored.rowCount(),
            () -> stored.rows().get().toDF(chosen.toArray(String[]::new)));
    SourceChanges changes = ask(() -> plugin.changes(known.request(), underOwnNames));
    if (!(changes instanceof SourceChanges.Some some)) {
      return changes;
    }
    List<String> naming = List.of(some.replaced().columns());
    return chosen.containsAll(naming)
        ? new SourceChanges.Some(
            some.method(),
            asStored(some.replaced(), naming, known),
            asStored(some.rows(), known),
            some.rowsAfter())
        : new SourceChanges.Unknown("a column that names the changes is left out");
  }

  @Override
  public String position(TableRequest table) {
    return ask(() -> plugin.position(described(table).request()));
  }

  @Override
  public void committed(TableRequest table) {
    tell(() -> plugin.committed(described(table).request()));
  }

  @Override
  public void cancel() {
    plugin.cancel();
  }

  @Override
  public synchronized void close() {
    try {
      if (!closed) {
        closed = true;
        tell(plugin::close);
      }
    } catch (SourceException e) {
      LoggerFactory.getLogger(PluginExtractor.class).warn("A source was not closed", e);
    }
  }
}
