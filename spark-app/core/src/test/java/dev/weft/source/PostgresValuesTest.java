package dev.weft.source;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.testing.Cells;
import dev.weft.testing.Database;
import dev.weft.testing.DirectRead;
import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresValuesTest {
  /** A type; a value of it; its type in the lake; and the value there. */
  static final List<List<String>> CASES =
      """
      boolean | true | boolean | true
      smallint | -32768 | int | -32768
      integer | 2147483647 | int | 2147483647
      bigint | -9223372036854775808 | bigint | -9223372036854775808
      oid | 4294967295 | bigint | 4294967295
      real | 0.1 | float | 0.1
      real | NaN | float | NaN
      double precision | 0.30000000000000004 | double | 0.30000000000000004
      double precision | -Infinity | double | -Infinity
      numeric(15,2) | -0.05 | decimal(15,2) | -0.05
      numeric(18,0) | 999999999999999999 | decimal(18,0) | 999999999999999999
      numeric(9,4) | 10000 | decimal(9,4) | 10000.0000
      numeric(38,10) | 1234567890123456789012345678.0123456789 | decimal(38,10) | 1234567890123456789012345678.0123456789
      numeric(3,-2) | 12300 | decimal(5,0) | 12300
      numeric(2,5) | 0.00012 | decimal(5,5) | 0.00012
      numeric | 1.50000000000000000000000 | decimal(38,18) | 1.500000000000000000
      money | -92233720368547758.08 | decimal(19,2) | -92233720368547758.08
      char(5) | a | string | a
      varchar(9) | 供应商😀 | string | 供应商😀
      uuid | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 | string | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
      jsonb | {"a": [1, 2.50]} | string | {"a": [1, 2.50]}
      interval | 1 mon 2 days 03:00:00 | string | 1 mon 2 days 03:00:00
      mood | calm | string | calm
      price | 1.25 | decimal(7,2) | 1.25
      bit(3) | 101 | string | 101
      inet | 10.0.0.1 | string | 10.0.0.1
      inet[] | {::1,10.0.0.1/8} | array<string> | [::1, 10.0.0.1/8]
      bytea | abc | binary | abc
      time | 13:05:00 | string | 13:05:00
      date | 0001-01-01 | date | 0001-01-01
      date | 1582-10-10 | date | 1582-10-10
      date | 9999-12-31 | date | 9999-12-31
      timestamp | 2026-03-08 02:30:00.000001 | timestamp_ntz | 2026-03-08 02:30:00.000001
      timestamp | 0001-01-01 00:00:00 | timestamp_ntz | 0001-01-01 00:00:00
      timestamptz | 2026-11-01 01:30:00-05 | timestamp | 2026-11-01 06:30:00
      int[] | {1,NULL,3} | array<int> | [1, null, 3]
      int[] | {} | array<int> | []
      text[] | {a,"b c"} | array<string> | [a, b c]
      numeric(5,2)[] | {1.5} | array<decimal(5,2)> | [1.50]
      date[] | {0001-01-01} | array<date> | [0001-01-01]
      timestamp[] | {"2026-03-08 02:30:00"} | array<timestamp_ntz> | [2026-03-08 02:30:00]
      uuid[] | {a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11} | array<string> | [a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11]
      mood[] | {calm} | array<string> | [calm]
      """
          .lines()
          .map(line -> List.of(line.split(" \\| ")))
          .toList();

  private final Database database = Database.postgres();
  @TempDir Path folder;

  @ParameterizedTest(name = "copy = {0}")
  @ValueSource(booleans = {true, false})
  void everyTypeArrivesOnBothPaths(boolean copy) {
    database.execute(
        "CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN price AS numeric(7,2)",
        IntStream.range(0, CASES.size())
            .mapToObj(index -> "c" + index + " " + CASES.get(index).get(0))
            .collect(joining(", ", "CREATE TABLE t (", ")")),
        CASES.stream()
            .map(kind -> "'" + kind.get(1) + "'")
            .collect(joining(", ", "INSERT INTO t VALUES (", ")")),
        "INSERT INTO t DEFAULT VALUES");
    Project project =
        new Project(folder)
            .define(database, "sources.db.copy = " + copy + ", bronze.t { source = db, table = t }")
            .run();

    assertThat(project.table("bronze/t").schema().fields())
        .extracting(field -> field.dataType().catalogString())
        .isEqualTo(CASES.stream().map(kind -> kind.get(2)).toList());
    assertThat(project.lines("bronze/t"))
        .containsExactlyInAnyOrder(
            CASES.stream().map(kind -> kind.get(3)).collect(joining("|")),
            "NULL|".repeat(CASES.size() - 1) + "NULL");
  }

  @ParameterizedTest(name = "copy = {0}")
  @ValueSource(booleans = {true, false})
  void randomDecimalsEqualTheServersText(boolean copy) {
    List<String> types =
        List.of("18,0", "18,1", "18,2", "18,3", "18,4", "18,9", "18,17", "19,5", "38,13", "7,7");
    String columns =
        types.stream()
            .map(
                type ->
                    "(round((random() - 0.5)::numeric, (random() * 15)::int) * 10::numeric ^"
                        + " floor(random() * ("
                        + type.replace(",", " - ")
                        + " + 5) - 4)::numeric)::numeric("
                        + type
                        + ") AS c"
                        + types.indexOf(type))
            .collect(joining(", "));
    database.execute(
        "SELECT setseed(0.5)",
        "CREATE TABLE t AS SELECT " + columns + " FROM generate_series(1, 3000)");
    try (DirectRead read =
        new DirectRead(
            new Project(folder)
                .define(
                    database,
                    "sources.db.copy = " + copy + ", bronze.t { source = db, table = t }"))) {
      assertThat(Cells.lines(read.rows("t")))
          .isEqualTo(
              database.texts("SELECT replace(trim(t::text, '()'), ',', '|') FROM t").stream()
                  .map(row -> row.get(0))
                  .toList());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          numeric   | 1234567890123456789012345 | "decimal(38,13)" | 1234567890123456789012345.0000000000000
          numeric   | 0.12345678901234567891    | "decimal(38,20)" | 0.12345678901234567891
          numeric   | NaN                       | string           | NaN
          date      | infinity                  | string           | infinity
          timestamp | -infinity                 | string           | -infinity
          int[]     | {{1,2},{3,4}}             | string           | {{1,2},{3,4}}
          """)
  void whatDoesNotFitIsRefusedWithARemedyThatWorks(
      String type, String value, String remedy, String arrives) {
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v " + type + ")",
        "INSERT INTO t VALUES (7, '" + value + "')");
    Project project = new Project(folder);
    for (boolean copy : List.of(true, false)) {
      String table = "sources.db.copy = " + copy + ", bronze.t { source = db, table = t }\n";
      try (DirectRead read = new DirectRead(project.define(database, table))) {
        assertThatThrownBy(() -> Cells.lines(read.rows("t")))
            .rootCause()
            .hasMessageContainingAll(
                "the column \"v\"", "id = 7", "types { \"v\" = " + remedy + " }");
      }
      try (DirectRead read =
          new DirectRead(project.define(database, table + "bronze.t.types.v = " + remedy))) {
        assertThat(Cells.lines(read.rows("t"))).containsExactly("7|" + arrives);
      }
    }
  }

  @Test
  void paddedTextJoinsAsItDoesInTheSource() {
    database.execute(
        "CREATE TABLE a (code char(5) PRIMARY KEY); CREATE TABLE b (code varchar(5) PRIMARY KEY, n"
            + " int); INSERT INTO a VALUES ('a'); INSERT INTO b VALUES ('a', 1)");
    Project project =
        new Project(folder)
            .define(
                database,
                "bronze { a { source = db, table = a }, b { source = db, table = b } }, silver.t {"
                    + " from = a, joins = [{ table = b, using = [code] }], columns = [\"a.code\","
                    + " n] }")
            .run();
    Cells.assertSame(
        project.table("silver/t"),
        database.rows("SELECT a.code::text, n FROM a JOIN b USING (code)"));
  }

  @Test
  void otherReadersSeeTheSameValues() throws Exception {
    String python = Environment.require("WEFT_TEST_PYTHON");
    database.execute(
        "CREATE TABLE t AS VALUES ('0001-01-01'::date, 1.5::numeric(9,2), '2026-03-08"
            + " 02:30'::timestamp), ('9999-12-31', 2::numeric(9,2), '0001-01-01')");
    Project project =
        new Project(folder).define(database, "bronze.t { source = db, table = t }").run().run();
    String script =
        """
        import sys, deltalake, duckdb, polars
        files = deltalake.DeltaTable(sys.argv[1]).file_uris()
        for rows in polars.read_delta(sys.argv[1]).rows(), duckdb.read_parquet(files).fetchall():
            print([" ".join(map(str, row)) for row in sorted(rows)])
        """;
    assertThat(
            Environment.execute(
                new ProcessBuilder(python, "-c", script, project.pathOf("bronze/t").toString())))
        .isEqualTo(
            "['0001-01-01 1.50 2026-03-08 02:30:00', '9999-12-31 2.00 0001-01-01 00:00:00']\n"
                .repeat(2));
  }
}
