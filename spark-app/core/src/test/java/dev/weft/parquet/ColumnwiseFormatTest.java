package dev.weft.parquet;

import static dev.weft.testing.SharedSpark.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Environment;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.hadoop.ColumnIndexValidator;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.LocalInputFile;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import scala.collection.immutable.Map$;

/** Its files hold the rows that were given, and the types and statistics of Spark's own. */
class ColumnwiseFormatTest {
  private static final StructType ALL_TYPES =
      StructType.fromDDL(
          "a boolean, b tinyint, c smallint, d int, e bigint, f float, g double, h decimal(9, 2), i"
              + " decimal(18, 0), j decimal(19, 4), k decimal(38, 10), l string, m binary, n date,"
              + " o timestamp, p timestamp_ntz");
  private static final double[] ODD_FRACTIONS = {
    Double.NaN, 0.0, -0.0, Double.NEGATIVE_INFINITY, Double.MAX_VALUE, Double.MIN_VALUE
  };
  private static final String SAME_IN_ARROW =
      """
      import sys, pyarrow, pyarrow.parquet

      def bits(column):
          if pyarrow.types.is_floating(column.type):
              return column.view(f"int{column.type.bit_width}")
          return column

      own, spark = (pyarrow.parquet.read_table(file, page_checksum_verification=True) for file in sys.argv[1:])
      print(own.num_rows, own.schema.equals(spark.schema), [
          name for name in own.column_names
          if not bits(own[name].combine_chunks()).equals(bits(spark[name].combine_chunks()))])
      """;

  @TempDir Path folder;

  /** For each row, the seed of its value, or null. A page has up to 20,000 rows. */
  enum Shape {
    ONE_ROW(1, row -> 1),
    ALL_NULL(20_001, row -> null),
    ONE_VALUE(40_000, row -> 7),
    FEW_VALUES(41_000, row -> row % 11 == 0 ? null : row * row % 257),
    RUNS(41_000, row -> row / 700 % 5 == 3 ? null : row / 9),
    ALL_DIFFERENT(21_000, row -> row),
    FIRST_PAGE_NULL(30_000, row -> row < 20_000 ? null : row % 3),
    MIDDLE_PAGE_NULL(41_000, row -> row >= 20_000 && row < 40_000 ? null : row % 300),
    DICTIONARY_OVERFLOWS(170_000, row -> row < 20_000 ? row % 5 : row);

    private final int rows;

    @SuppressWarnings("ImmutableEnumChecker")
    private final IntFunction<Integer> seed;

    Shape(int rows, IntFunction<Integer> seed) {
      this.rows = rows;
      this.seed = seed;
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyTypeComesBackAsItWent(Shape shape) throws Exception {
    List<InternalRow> rows = rowsOf(shape);

    Path own = write(new ColumnwiseFormat(), ALL_TYPES, rows, Map.of());
    Path spark = write(new ParquetFileFormat(), ALL_TYPES, rows, Map.of());

    assertHolds(own, ALL_TYPES, rows);
    assertThat(footerOf(own).getFileMetaData().getKeyValueMetaData())
        .isEqualTo(footerOf(spark).getFileMetaData().getKeyValueMetaData());
    assertThat(chunksOf(own).stream().map(ColumnChunkMetaData::getStatistics).toList())
        .isEqualTo(chunksOf(spark).stream().map(ColumnChunkMetaData::getStatistics).toList());
    assertThat(Files.size(own)).isLessThan(Files.size(spark) * 11 / 10);
    assertThat(
            Environment.execute(
                new ProcessBuilder(
                    Environment.require("WEFT_TEST_PYTHON"),
                    "-c",
                    SAME_IN_ARROW,
                    own.toString(),
                    spark.toString())))
        .isEqualToIgnoringNewLines(shape.rows + " True []");
    if (shape == Shape.DICTIONARY_OVERFLOWS) {
      assertThat(
              chunksOf(own).get(ALL_TYPES.fieldIndex("l")).getEncodings().stream()
                  .map(Encoding::name))
          .contains("PLAIN_DICTIONARY", "PLAIN");
    }
  }

  @Test
  void dictionariesThatWereGivenUpDoNotEndARowGroup() throws IOException {
    StructType schema = StructType.fromDDL("a bigint, b bigint, c bigint");
    List<InternalRow> rows =
        LongStream.range(0, 70_000)
            .<InternalRow>mapToObj(n -> new GenericInternalRow(new Object[] {n, n, n}))
            .toList();

    Path file =
        write(new ColumnwiseFormat(), schema, rows, Map.of("parquet.block.size", "1400000"));

    assertHolds(file, schema, rows);
    assertThat(footerOf(file).getBlocks()).hasSize(1);
  }

  @Test
  void aFileOfNoRowsIsStillAFile() throws IOException {
    assertHolds(
        write(new ColumnwiseFormat(), ALL_TYPES, List.of(), Map.of()), ALL_TYPES, List.of());
  }

  @Test
  void longValuesEndTheirPagesAndRowGroupsEarly() throws IOException {
    StructType schema = StructType.fromDDL("id int, body binary");
    Random random = new Random(1);
    List<InternalRow> rows = new ArrayList<>();
    for (int id = 0; id < 60; id++) {
      byte[] body = new byte[id == 30 ? 5_000_001 : random.nextInt(400_000)];
      random.nextBytes(body);
      rows.add(new GenericInternalRow(new Object[] {id, body}));
    }

    Path file =
        write(new ColumnwiseFormat(), schema, rows, Map.of("parquet.block.size", "3000000"));

    assertHolds(file, schema, rows);
    assertThat(footerOf(file).getBlocks()).hasSizeBetween(3, 6);
  }

  @ParameterizedTest
  @CsvSource({
    "a string, parquet.block.size, 1000000, true",
    "a string, spark.sql.parquet.compression.codec, zstd, true",
    "a array<int>, parquet.block.size, 1000000, false",
    "a variant, parquet.block.size, 1000000, false",
    "a string, parquet.bloom.filter.enabled#a, true, false",
    "a string, parquet.crypto.factory.class, any.Factory, false",
    "a date, spark.sql.parquet.datetimeRebaseModeInWrite, LEGACY, false",
    "a timestamp, spark.sql.parquet.outputTimestampType, INT96, false",
    "a decimal, spark.sql.parquet.writeLegacyFormat, true, false"
  })
  void whatItWouldIgnoreIsLeftToSpark(String column, String key, String value, boolean expected) {
    SparkSession session = ((org.apache.spark.sql.classic.SparkSession) SESSION).cloneSession();
    session.conf().set(key, value);

    assertThat(
            ColumnwiseFormat.canWrite(
                StructType.fromDDL(column),
                session.sessionState().conf(),
                session.sessionState().newHadoopConf()))
        .isEqualTo(expected);
  }

  private static List<InternalRow> rowsOf(Shape shape) {
    return IntStream.range(0, shape.rows)
        .mapToObj(shape.seed)
        .<InternalRow>map(
            seed -> {
              Random random = new Random(seed == null ? 0 : seed * 0x9E3779B97F4A7C15L);
              return new GenericInternalRow(
                  Arrays.stream(ALL_TYPES.fields())
                      .map(StructField::dataType)
                      .map(type -> seed == null ? null : valueOf(type, random))
                      .toArray());
            })
        .toList();
  }

  private static Object valueOf(DataType type, Random random) {
    if (type instanceof DecimalType decimal) {
      BigInteger most = BigInteger.TEN.pow(decimal.precision()).subtract(BigInteger.ONE);
      BigInteger digits = new BigInteger(random.nextInt(most.bitLength() + 2), random).min(most);
      return Decimal.apply(
          new BigDecimal(random.nextBoolean() ? digits : digits.negate(), decimal.scale()),
          decimal.precision(),
          decimal.scale());
    }
    byte[] bytes = new byte[random.nextInt(26)];
    random.nextBytes(bytes);
    double fraction =
        random.nextInt(50) == 0
            ? ODD_FRACTIONS[random.nextInt(ODD_FRACTIONS.length)]
            : random.nextGaussian();
    return switch (type.typeName()) {
      case "boolean" -> random.nextBoolean();
      case "byte" -> (byte) random.nextInt();
      case "short" -> (short) random.nextInt();
      case "integer" -> random.nextInt();
      case "long" -> random.nextLong();
      case "float" -> (float) fraction;
      case "double" -> fraction;
      // Texts that differ only in the zeros at their ends are equal in their words.
      case "string" ->
          UTF8String.fromString(
              Long.toString(random.nextLong() >> random.nextInt(64), 36)
                  + List.of("", "\0", "\0\0", "é", "😀").get(random.nextInt(5)));
      case "binary" -> bytes;
      case "date" -> random.nextInt(-719_162, 2_932_897);
      default -> random.nextLong(-62_135_596_800_000_000L, 253_402_300_800_000_000L);
    };
  }

  private Path write(
      ParquetFileFormat format,
      StructType schema,
      List<InternalRow> rows,
      Map<String, String> settings)
      throws IOException {
    SparkSession.setActiveSession(SESSION);
    Configuration hadoop = SESSION.sessionState().newHadoopConf();
    settings.forEach(hadoop::set);
    Job job = Job.getInstance(hadoop);
    Path file = folder.resolve(format.getClass().getSimpleName());
    OutputWriter writer =
        format
            .prepareWrite(SESSION, job, Map$.MODULE$.empty(), schema)
            .newInstance(
                file.toString(),
                schema,
                new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID()));
    rows.forEach(writer::write);
    writer.close();
    return file;
  }

  private static void assertHolds(Path file, StructType schema, List<InternalRow> rows)
      throws IOException {
    InternalRow[] read =
        SESSION.read().parquet(file.toString()).queryExecution().executedPlan().executeCollect();
    assertThat(read).hasSameSizeAs(rows);
    for (int ordinal = 0; ordinal < schema.size(); ordinal++) {
      int column = ordinal;
      DataType type = schema.apply(ordinal).dataType();
      assertThat(Arrays.stream(read).map(row -> row.get(column, type)).toArray())
          .as(type.sql())
          .isEqualTo(rows.stream().map(row -> row.get(column, type)).toArray());
    }
    // Readers skip pages by their ranges.
    assertThat(ColumnIndexValidator.checkContractViolations(new LocalInputFile(file))).isEmpty();
  }

  private static List<ColumnChunkMetaData> chunksOf(Path file) throws IOException {
    return footerOf(file).getBlocks().get(0).getColumns();
  }

  private static ParquetMetadata footerOf(Path file) throws IOException {
    try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
      return reader.getFooter();
    }
  }
}
