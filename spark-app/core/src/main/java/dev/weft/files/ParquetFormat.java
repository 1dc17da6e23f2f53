package dev.weft.files;

import dev.weft.api.Extractor;
import dev.weft.pipeline.Names;
import dev.weft.transform.Columns;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Parquet, by Spark's reader. A column that a file lacks is NULL; a folder year=2026 adds one. */
final class ParquetFormat implements FileFormat {
  private final Path root;
  private final SparkSession session;
  private final Map<List<InputFile>, Dataset<Row>> opened = new HashMap<>();

  ParquetFormat(Path root, SparkSession session) {
    this.root = root;
    this.session = session;
  }

  private Dataset<Row> open(List<InputFile> files) {
    return opened.computeIfAbsent(
        files,
        some ->
            session
                .read()
                .option("mergeSchema", true)
                .option("basePath", root.toString())
                .option("__globPaths__", false)
                .parquet(some.stream().map(file -> file.path().toString()).toArray(String[]::new)));
  }

  @Override
  public List<String> columns(List<InputFile> files) {
    return List.of(open(files).columns());
  }

  @Override
  public DataType typeOf(List<InputFile> files, String column, DataType before) {
    return Names.find(column, columns(files))
        .map(name -> open(files).schema().apply(name).dataType())
        .orElse(DataTypes.NullType);
  }

  @Override
  public Extractor.Extract read(List<InputFile> files, StructType schema) {
    Dataset<Row> rows = open(files);
    List<Column> columns = new ArrayList<>();
    for (StructField field : schema.fields()) {
      Optional<String> name = Names.find(field.name(), columns(files));
      boolean asStored = typeOf(files, field.name(), DataTypes.NullType).equals(field.dataType());
      Column value = name.map(Columns::named).orElse(functions.lit(null));
      columns.add(asStored ? value : ExactCast.of(value, field));
    }
    Path folder = root;
    UDF1<String, String> nameOf = uri -> Listing.nameOf(new Path(URI.create(uri)), folder);
    columns.add(
        functions
            .udf(nameOf, DataTypes.StringType)
            .apply(rows.metadataColumn("_metadata").getField("file_path")));
    return () -> rows.select(columns.toArray(Column[]::new));
  }
}
