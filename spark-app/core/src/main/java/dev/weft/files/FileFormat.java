package dev.weft.files;

import dev.weft.api.Extractor;
import dev.weft.pipeline.Names;
import java.util.List;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** One way of reading files. Columns go by their names in the files. */
interface FileFormat {
  /** Holds the name of each row's file. */
  String FILE_COLUMN = Names.RESERVED_PREFIX + "source_file";

  /** The columns that any of the files has. */
  List<String> columns(List<InputFile> files);

  /**
   * The type that holds a column's values in these files; that of NULL if it has none.
   *
   * @param before its type so far, or that of NULL
   */
  DataType typeOf(List<InputFile> files, String column, DataType before);

  /** The rows in these columns and types, and then {@link #FILE_COLUMN}. */
  Extractor.Extract read(List<InputFile> files, StructType schema);
}
