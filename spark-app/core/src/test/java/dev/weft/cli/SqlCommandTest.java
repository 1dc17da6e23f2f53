package dev.weft.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Database;
import dev.weft.testing.Project;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("quick")
class SqlCommandTest {
  private static Project project;

  @BeforeAll
  static void run(@TempDir Path folder) {
    Database database =
        Database.h2()
            .execute(
                "CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(20), amount DECIMAL(20,10))",
                "INSERT INTO t VALUES (1, '=1+1', -0.0000000001), (2, '', NULL), (3, NULL, 5), (4,"
                    + " 'a,\"b\"' || CHAR(10) || '湖', 0)");
    project =
        new Project(folder)
            .define(
                database, "bronze.notes { source = db, table = t }, silver.later { from = notes }")
            .run("--only", "notes");
  }

  private static String sql(String query, String format) {
    return project.command("sql", query, "--format", format).exits(0).out();
  }

  @Test
  void csvTellsNullFromEmptyText() {
    assertThat(sql("SELECT * FROM notes ORDER BY id;", "csv"))
        .isEqualTo(
            "id,note,amount\n"
                + "1,=1+1,-0.0000000001\n"
                + "2,\"\",\n"
                + "3,,5.0000000000\n"
                + "4,\"a,\"\"b\"\"\n"
                + "湖\",0.0000000000\n");
  }

  @Test
  void aSpreadsheetGetsTextAsText() {
    assertThat(sql("SELECT note, amount FROM notes WHERE id = 1", "spreadsheet"))
        .isEqualTo("\uFEFFnote,amount\n'=1+1,-0.0000000001\n");
  }

  @Test
  void jsonIsAnArrayOfObjectsWithTheirNulls() {
    assertThat(sql("SELECT id, note FROM bronze.notes WHERE id IN (2, 3) ORDER BY id", "json"))
        .isEqualTo("[\n{\"id\":2,\"note\":\"\"},\n{\"id\":3,\"note\":null}\n]\n");
    assertThat(sql("SELECT id FROM notes WHERE false", "json")).isEqualTo("[]\n");
  }

  @Test
  void aTableIsAlignedAndShowsControlCharacters() {
    assertThat(sql("SELECT note, id FROM notes WHERE id > 2 ORDER BY id", "table"))
        .isEqualTo("note       id\n---------  --\nNULL        3\na,\"b\"\\n湖   4\n");
  }

  @Test
  void aTableSpellsOutTheExponentsOfOrdinaryNumbers() {
    assertThat(sql("SELECT 9.2e-4 AS a, 1e7 AS b, 1e300 AS c, '1E5' AS d", "table"))
        .endsWith("\n0.00092  10000000  1.0E300  1E5\n");
  }

  @Test
  void tablesAreFoundWhereverAQueryNamesThem() {
    assertThat(
            sql(
                "WITH later AS (SELECT notes.id FROM bronze.notes) SELECT max(id) AS id, (SELECT"
                    + " status FROM system.runs) AS run, ageing_bucket(1) AS age FROM later WHERE"
                    + " id IN (SELECT id FROM Notes)",
                "csv"))
        .isEqualTo("id,run,age\n4,succeeded,0-30\n");
    assertThat(sql("DESCRIBE notes", "csv")).contains("amount,\"decimal(20,10)\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT * FROM note                                      | 2 | Did you mean "notes"?
          SELECT nope FROM notes                                  | 2 | `nope`
          SELEC 1                                                 | 2 | Syntax error
          DELETE FROM notes                                       | 2 | only SELECT
          WITH x AS (SELECT 1) INSERT INTO notes SELECT * FROM x  | 2 | only SELECT
          BEGIN SELECT 1; END                                     | 2 | only SELECT
          SELECT * FROM later                                     | 1 | Run the pipeline first
          SELECT 1 / (id - id) FROM notes                         | 1 | Division by zero
          """)
  void aBadQueryGetsAMessage(String query, int exitCode, String words) {
    assertThat(project.command("sql", query).exits(exitCode).err())
        .startsWith(query.endsWith("later") ? "silver.later: " : "the query: ")
        .contains(words);
  }
}
