package dev.weft.transform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.spark.Staging;
import dev.weft.testing.Cells;
import dev.weft.testing.SharedSpark;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("quick")
class KeySetTest {
  /** In bytes "B" is before "a", and "A" before both; without case, they are in another order. */
  @Test
  void aChangeOfCaseCountsWhateverTheCollation() {
    String sql = "SELECT '%s' COLLATE UTF8_LCASE AS k";
    Change change =
        new Change(
            SharedSpark.SESSION.sql(sql.formatted("a")),
            SharedSpark.SESSION.sql(sql.formatted("A")),
            null);
    assertThat(Cells.lines(change.net(List.of("k")))).containsExactly("A", "a");
  }

  @Test
  void textWithACollationIsNotCutByItsRangeInBytes() {
    Dataset<Row> rows =
        SharedSpark.SESSION.sql(
            "SELECT k COLLATE UTF8_LCASE AS k FROM VALUES ('A'), ('b'), ('c') AS t(k)");
    Dataset<Row> values = SharedSpark.SESSION.sql("SELECT * FROM VALUES ('a'), ('B') AS t(k)");

    try (Staging staging = new Staging()) {
      assertThat(Cells.lines(Ranges.of(values, staging).within(rows, rows.col("k"))))
          .contains("A", "b");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "id - 5",
        "CAST(id / 8 AS DECIMAL(30, 3))",
        "chr(id * 12 + 100)",
        "date_add(DATE '1582-10-10', int(id))",
        "timestamp_micros(id - 5)",
        "make_timestamp_ntz(2026, 3, 29, 2, int(id), 0)"
      })
  void aRangeHasBothEndsAndNullFromSeveralTasks(String value) {
    Dataset<Row> rows =
        SharedSpark.SESSION
            .range(0, 12, 1, 4)
            .selectExpr("id", "IF(id > 0, " + value + ", NULL) k");

    try (Staging staging = new Staging()) {
      Ranges ranges = Ranges.of(rows.where("id IN (0, 4, 5, 9)").select("k"), staging);
      assertThat(Cells.lines(ranges.within(rows, rows.col("k")).select("id")))
          .containsExactlyInAnyOrder("0", "4", "5", "6", "7", "8", "9");
    }
  }
}
