package dev.weft.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.api.SourceException;
import dev.weft.pipeline.FileSource;
import dev.weft.pipeline.Names;
import dev.weft.spark.SparkMessages;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Serializable;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.spark.util.SerializableConfiguration;
import org.slf4j.LoggerFactory;

/**
 * One file as it was listed.
 *
 * @param name its path below the part of {@code file} that has no wildcard
 */
record InputFile(Path path, String name, long size, long modified, SerializableConfiguration hadoop)
    implements Serializable {

  /** Differs once the file is written again. */
  String stamp() {
    return size + " " + modified;
  }

  InputStream open() throws IOException {
    InputStream bytes = path.getFileSystem(hadoop.value()).open(path);
    CompressionCodec codec = new CompressionCodecFactory(hadoop.value()).getCodec(path);
    return codec == null ? bytes : codec.createInputStream(bytes);
  }

  /** Throws on bytes that are not in the encoding. */
  BufferedReader openText(Charset encoding) throws IOException {
    BOMInputStream bytes = BOMInputStream.builder().setInputStream(open()).get();
    if (bytes.hasBOM() && !encoding.equals(UTF_8)) {
      bytes.close();
      throw fault(
          "encoding",
          " is marked as UTF-8.\nSave it in %s, or remove \"encoding\".".formatted(encoding));
    }
    return new BufferedReader(new InputStreamReader(bytes, encoding.newDecoder()));
  }

  /** To be called after reading, so that half of a file that is being written is never taken. */
  void requireUnchanged() {
    try {
      FileStatus now = path.getFileSystem(hadoop.value()).getFileStatus(path);
      if (now.getLen() == size && now.getModificationTime() == modified) {
        return;
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(InputFile.class).warn("{} is gone", name, e);
    }
    throw new SourceException(
        SourceException.Kind.MOMENT_LOST, "file", name + " changed while it was read.\nRun again.");
  }

  /** {@code key} is that of the pipeline file which can settle it. */
  SourceException fault(String key, String message) {
    return new SourceException(SourceException.Kind.UNREADABLE, key, name + message);
  }

  SourceException fault(long row, String key, String message) {
    return fault(key, ", row " + row + ": " + message);
  }

  /** Puts a reader's error into the user's words. */
  SourceException explain(Throwable error, FileSource source) {
    SourceException known = ExceptionUtils.throwableOfType(error, SourceException.class);
    if (known != null) {
      return known;
    } else if (ExceptionUtils.indexOfType(error, CharacterCodingException.class) >= 0) {
      return notInEncoding(source);
    }
    return fault(
        "file",
        " cannot be read as %s: %s\nSave it again, or set \"format\"."
            .formatted(
                Names.fold(source.format().name()),
                StringUtils.substringBefore(
                    SparkMessages.brief(ExceptionUtils.getRootCause(error)), "\n")));
  }

  SourceException notInEncoding(FileSource source) {
    return fault(
        "encoding",
        " is not text in %s.\nSet \"encoding\" to the one it was saved in, such as windows-1252, UTF-16 or GBK."
            .formatted(source.encoding()));
  }
}
