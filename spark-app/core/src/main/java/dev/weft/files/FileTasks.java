package dev.weft.files;

import dev.weft.api.SourceException;
import dev.weft.pipeline.FileSource;
import java.io.IOException;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** Reads each file in a task of its own, so that its rows do not pass through the driver. */
record FileTasks(SparkSession session, FileSource source) {
  // Each task sends a copy of Hadoop's settings, and takes a few milliseconds to start.
  private static final int MOST_TASKS = 64;

  /** Opens a file's items, which it gives one by one. */
  @FunctionalInterface
  interface Reader<T> extends Serializable {
    Stream<T> open(InputFile file) throws IOException;
  }

  /** Makes something small of a whole file. */
  @FunctionalInterface
  interface Summary<T> extends Serializable {
    T of(InputFile file) throws IOException;
  }

  private record Outcome<T>(@Nullable T value, @Nullable SourceException fault)
      implements Serializable {}

  /** A fault comes back as a value, since Spark would read the file three more times. */
  <T> List<T> summarise(List<InputFile> files, Summary<T> summary) {
    FileSource options = source;
    return tasks(files)
        .map(
            file -> {
              try {
                T value = summary.of(file);
                file.requireUnchanged();
                return new Outcome<>(value, null);
              } catch (Exception e) {
                return new Outcome<T>(null, file.explain(e, options));
              }
            })
        .collect()
        .stream()
        .map(
            outcome -> {
              if (outcome.fault() != null) {
                throw outcome.fault();
              }
              return Objects.requireNonNull(outcome.value());
            })
        .toList();
  }

  <T> JavaRDD<T> read(List<InputFile> files, Reader<T> reader) {
    FileSource options = source;
    return tasks(files).flatMap(file -> new Items<>(file, reader, options));
  }

  private JavaRDD<InputFile> tasks(List<InputFile> files) {
    return JavaSparkContext.fromSparkContext(session.sparkContext())
        .parallelize(files, Math.min(files.size(), MOST_TASKS));
  }

  private static final class Items<T> implements Iterator<T> {
    private final InputFile file;
    private final FileSource source;
    private final Stream<T> stream;
    private final Iterator<T> items;

    Items(InputFile file, Reader<T> reader, FileSource source) {
      this.file = file;
      this.source = source;
      try {
        stream = reader.open(file);
      } catch (Exception e) {
        throw explained(file, e, source);
      }
      items = stream.iterator();
      TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> stream.close());
    }

    private static SourceException explained(InputFile file, Exception error, FileSource source) {
      file.requireUnchanged();
      return file.explain(error, source);
    }

    @Override
    public boolean hasNext() {
      try {
        if (items.hasNext()) {
          return true;
        }
      } catch (RuntimeException e) {
        throw explained(file, e, source);
      }
      stream.close();
      file.requireUnchanged();
      return false;
    }

    @Override
    public T next() {
      return items.next();
    }
  }
}
