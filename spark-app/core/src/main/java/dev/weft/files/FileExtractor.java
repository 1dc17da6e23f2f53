package dev.weft.files;

import static java.util.Objects.requireNonNull;

import dev.weft.api.Extractor;
import dev.weft.api.SourceChanges;
import dev.weft.api.SourceException;
import dev.weft.api.TableRequest;
import dev.weft.api.TableShape;
import dev.weft.pipeline.FileSource;
import dev.weft.pipeline.Names;
import dev.weft.source.ColumnChoice;
import dev.weft.spark.JobGroup;
import dev.weft.transform.Widening;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The files of one bronze table. Their types come from their values, so describing them reads those
 * that have changed; a type that earlier files needed is kept.
 */
public final class FileExtractor implements Extractor {
  private final FileSource source;
  private final ZoneId timezone;
  private final SparkSession session;
  private final Supplier<String> storedPosition;
  private volatile @Nullable JobGroup describing;
  private @Nullable Described described;

  private record Described(
      Listing listing, FileFormat format, FilePosition position, ColumnChoice choice) {}

  /** {@code storedPosition} gives that of the table in the lake, or an empty text. */
  public FileExtractor(
      FileSource source, ZoneId timezone, SparkSession session, Supplier<String> storedPosition) {
    this.source = source;
    this.timezone = timezone;
    this.session = session;
    this.storedPosition = storedPosition;
  }

  @Override
  public TableShape describe(TableRequest table) {
    String meaning =
        DigestUtils.sha256Hex(
            List.of(
                    source.meaning(),
                    timezone,
                    table.columns(),
                    table.exclude(),
                    table.types(),
                    table.key(),
                    table.rename())
                .toString());
    FilePosition stored = FilePosition.parse(storedPosition.get());
    Listing listing = Listing.of(source, session.sessionState().newHadoopConf());
    FileFormat format =
        switch (source.format()) {
          case EXCEL, CSV, TSV -> new GridFormat(source, table, timezone, session);
          case JSONL -> new JsonLinesFormat(source, session);
          case PARQUET -> new ParquetFormat(source, listing.root(), session);
        };
    FilePosition before =
        stored.meaning().equals(meaning)
            ? stored
            : new FilePosition(meaning, List.of(), new StructType(), Map.of());
    try (JobGroup jobs = new JobGroup(session, source.path(), (done, tasks) -> {})) {
      describing = jobs;
      described =
          describe(table, listing, format, before, before.changedAmong(listing.files()))
              .or(() -> describe(table, listing, format, before, listing.files()))
              .orElseThrow();
    } catch (SourceException known) {
      // The same keys have worked, so it is the file that lost a column.
      throw known.kind() == SourceException.Kind.WRONG_TABLE && !before.stamps().isEmpty()
          ? new SourceException(
              SourceException.Kind.UNREADABLE, known.key(), String.valueOf(known.getMessage()))
          : known;
    } catch (Exception e) {
      InputFile first = listing.files().get(0);
      throw (listing.files().size() == 1
              ? first
              : new InputFile(first.path(), "one of the files", 0, 0, first.hadoop()))
          .explain(e, source);
    }
    ColumnChoice choice = described.choice();
    return new TableShape(
        named(session.createDataFrame(List.<Row>of(), withFileColumn())).schema().asNullable(),
        choice.key().stream().map(choice::lakeName).toList(),
        false,
        choice.sourceNames());
  }

  /** Gives nothing if the other files must be looked at too. */
  private Optional<Described> describe(
      TableRequest table,
      Listing listing,
      FileFormat format,
      FilePosition before,
      List<InputFile> changed) {
    boolean partly = changed.size() < listing.files().size();
    Map<String, String> available = new LinkedHashMap<>();
    Stream.concat(
            partly ? before.available().stream() : Stream.empty(),
            changed.isEmpty() ? Stream.empty() : format.columns(changed).stream())
        .forEach(name -> available.putIfAbsent(Names.fold(name), name));
    List<String> names = List.copyOf(available.values());
    ColumnChoice choice = new ColumnChoice(table, names, List.of());
    if (partly && !choice.chosen().equals(List.of(before.schema().fieldNames()))) {
      return Optional.empty();
    }
    StructType schema = new StructType();
    for (String column : choice.chosen()) {
      DataType old = before.typeOf(column);
      DataType found =
          choice
              .typeOf(column)
              .orElseGet(() -> changed.isEmpty() ? old : format.typeOf(changed, column, old));
      Optional<DataType> both = Widening.ofKnown(old, found);
      if (partly && both.isEmpty()) {
        return Optional.empty();
      }
      schema = schema.add(column, both.orElse(found).asNullable());
    }
    Map<String, String> stamps =
        listing.files().stream().collect(Collectors.toMap(InputFile::name, InputFile::stamp));
    return Optional.of(
        new Described(
            listing, format, new FilePosition(before.meaning(), names, schema, stamps), choice));
  }

  private Described described() {
    return requireNonNull(described);
  }

  private StructType withFileColumn() {
    return described().position().storable().add(FileFormat.FILE_COLUMN, DataTypes.StringType);
  }

  private Dataset<Row> named(Dataset<Row> rows) {
    ColumnChoice choice = described().choice();
    Dataset<Row> named =
        rows.toDF(
            Stream.concat(
                    choice.chosen().stream().map(choice::lakeName),
                    Stream.of(FileFormat.FILE_COLUMN))
                .toArray(String[]::new));
    return described().listing().several() ? named : named.drop(FileFormat.FILE_COLUMN);
  }

  @Override
  public void open(List<TableRequest> tables) {}

  @Override
  public Extract read(TableRequest table) {
    return read(described().listing().files());
  }

  private Extract read(List<InputFile> files) {
    if (files.isEmpty()) {
      return () -> named(session.createDataFrame(List.<Row>of(), withFileColumn()));
    }
    Extract extract = described().format().read(files, described().position().storable());
    return new Extract() {
      @Override
      public Dataset<Row> rows() {
        return named(extract.rows());
      }

      @Override
      public List<String> warnings() {
        return extract.warnings();
      }
    };
  }

  @Override
  public SourceChanges changes(TableRequest table, Stored stored) {
    FilePosition before = FilePosition.parse(stored.position());
    Map<String, String> now = described().position().stamps();
    if (before.stamps().equals(now)) {
      return new SourceChanges.None();
    } else if (!described().listing().several()) {
      return new SourceChanges.Unknown("the file was saved again");
    }
    List<String> stale =
        before.stamps().keySet().stream()
            .filter(name -> !Objects.equals(before.stamps().get(name), now.get(name)))
            .toList();
    return new SourceChanges.Some(
        "the files' sizes and times",
        session.createDataset(stale, Encoders.STRING()).toDF(FileFormat.FILE_COLUMN),
        read(before.changedAmong(described().listing().files())),
        OptionalLong.empty());
  }

  @Override
  public String position(TableRequest table) {
    return described().position().text();
  }

  @Override
  public void cancel() {
    Optional.ofNullable(describing).ifPresent(JobGroup::cancel);
  }

  @Override
  public void close() {}
}
