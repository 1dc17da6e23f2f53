package dev.weft.lake;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.spark.SparkDefaults;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.actions.Action$;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.types.StructType;
import org.slf4j.LoggerFactory;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Files in a new table's folder that no commit names yet, so no reader sees them. After each part a
 * note lists them all. Notes are named by the lease's token, so a run that lost it overwrites none.
 */
public final class StagedLoad {
  private static final String NOTES_FOLDER = "_staged";
  private static final String FORMAT = "1";
  private static final int LINES_BEFORE_FILES = 3;

  private final DeltaLog log;
  private final StructType schema;
  private final String identity;
  private final long token;
  private final Function<Dataset<Row>, List<AddFile>> writer;
  private final Path folder;
  private final Configuration hadoop;
  private final List<AddFile> files = new ArrayList<>();
  private String progress = "";
  private int notes;

  StagedLoad(
      DeltaLog log,
      StructType schema,
      String meaning,
      long token,
      Function<Dataset<Row>, List<AddFile>> writer) {
    this.log = log;
    this.schema = schema;
    this.token = token;
    this.writer = writer;
    identity = DigestUtils.sha256Hex(meaning + schema.catalogString());
    folder = new Path(log.dataPath(), NOTES_FOLDER);
    hadoop = log.newDeltaHadoopConf();
    allNotes().stream().max(Comparator.naturalOrder()).ifPresent(this::read);
  }

  /**
   * Removes what any loads of a table without a version wrote up to a time, and gives its bytes.
   */
  static long dropAll(Path table, Instant before, Configuration hadoop) {
    long bytes = 0;
    try {
      FileSystem fileSystem = table.getFileSystem(hadoop);
      for (FileStatus file : Listing.of(table, NOTES_FOLDER + "|.*\\.parquet", hadoop)) {
        if (file.getModificationTime() <= before.toEpochMilli()
            && fileSystem.delete(file.getPath(), true)) {
          bytes += file.getLen();
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes;
  }

  /** As the source gave it with the last part that was kept; empty if none was. */
  public String progress() {
    return progress;
  }

  public long rowsPerPart() {
    return Long.parseLong(SparkSession.active().conf().get(SparkDefaults.ROWS_PER_PART));
  }

  public long rowCount() {
    return TableVersion.rowsIn(files);
  }

  public Dataset<Row> rows() {
    return DataFiles.read(SparkSession.active(), paths(), schema.asNullable());
  }

  /** Without a progress, the rows are not kept for a later run. */
  public void add(Dataset<Row> rows, String reached) {
    files.addAll(writer.apply(rows));
    if (reached.isEmpty()) {
      return;
    }
    Stream<String> lines =
        Stream.concat(
            Stream.of(
                FORMAT, identity, Base64.getEncoder().encodeToString(reached.getBytes(UTF_8))),
            files.stream().map(AddFile::json));
    try {
      folder.getFileSystem(hadoop).mkdirs(folder);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    log.store()
        .write(
            new Path(folder, String.format(Locale.ROOT, "%020d-%06d.note", token, notes++)),
            CollectionConverters.asScala(lines.iterator()),
            false,
            hadoop);
  }

  /** The files that no commit has named are left to be vacuumed. */
  public void forget() {
    files.clear();
    try {
      FileSystem fileSystem = folder.getFileSystem(hadoop);
      for (Path note : allNotes()) {
        // A later one is of a run that has taken over.
        if (Long.parseLong(StringUtils.substringBefore(note.getName(), "-")) <= token) {
          fileSystem.delete(note, false);
        }
      }
      if (allNotes().isEmpty()) {
        fileSystem.delete(folder, true);
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(StagedLoad.class).warn("The notes of a load are left", e);
    }
  }

  StructType schema() {
    return schema;
  }

  List<AddFile> files() {
    return List.copyOf(files);
  }

  private void read(Path note) {
    List<String> lines = CollectionConverters.asJava(log.store().read(note, hadoop));
    if (lines.size() < LINES_BEFORE_FILES
        || !lines.subList(0, 2).equals(List.of(FORMAT, identity))) {
      return;
    }
    lines.stream()
        .skip(LINES_BEFORE_FILES)
        .forEach(line -> files.add((AddFile) Action$.MODULE$.fromJson(line)));
    if (DataFiles.arePresent(log, paths())) {
      progress = new String(Base64.getDecoder().decode(lines.get(2)), UTF_8);
    }
  }

  private List<Path> allNotes() {
    return Listing.paths(folder, "\\d+-\\d+\\.note", hadoop);
  }

  private List<Path> paths() {
    return files.stream().map(file -> file.absolutePath(log)).toList();
  }
}
