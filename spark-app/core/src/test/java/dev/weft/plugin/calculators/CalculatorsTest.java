package dev.weft.plugin.calculators;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Cells;
import dev.weft.testing.InMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.jdk.javaapi.CollectionConverters;

@Tag("quick")
class CalculatorsTest {
  private static String evaluate(Path folder, String expression) throws IOException {
    return Cells.lines(
            new InMemory(folder)
                .table("one", "SELECT 1 AS id")
                .derive("silver.t { from = one, columns = [\"" + expression + " AS x\"] }"))
        .get(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          business_days('2026-03-06', '2026-03-09')                                   | 1
          business_days('2026-03-09', '2026-03-06')                                   | -1
          business_days(NULL, '2026-03-09')                                           | NULL
          business_days(TIMESTAMP_NTZ'2026-03-02 23:00', DATE'2026-03-09')            | 5
          business_days('2026-03-02', '2026-03-09', array('2026-03-03', '2026-03-07')) | 4
          ageing_bucket(-1)                                                           | not due
          ageing_bucket(30)                                                           | 0-30
          ageing_bucket(31)                                                           | 31-60
          ageing_bucket(91L)                                                          | 91+
          ageing_bucket(8, array(7, 14))                                              | 8-14
          fiscal_period('2026-03-31', 4)                                              | FY2026-P12
          fiscal_period('2026-04-01', 4)                                              | FY2027-P01
          fiscal_period('2026-12-31', 1)                                              | FY2026-P12
          """)
  void inSql(String expression, String expected, @TempDir Path folder) throws IOException {
    assertThat(evaluate(folder, expression)).isEqualTo(expected);
  }

  @Test
  void businessDaysEqualsCountingThemOneByOne() {
    Random random = new Random(1);
    for (int round = 0; round < 2_000; round++) {
      List<LocalDate> days =
          random.ints(6, -40, 40).mapToObj(LocalDate::ofEpochDay).sorted().toList();
      List<LocalDate> holidays = random.ints(8, -40, 40).mapToObj(LocalDate::ofEpochDay).toList();
      int expected =
          (int)
              days.get(1)
                  .datesUntil(days.get(4))
                  .filter(day -> day.getDayOfWeek().getValue() <= 5 && !holidays.contains(day))
                  .count();
      Object list = CollectionConverters.asScala(holidays);
      assertThat(new BusinessDays().calculate(RowFactory.create(days.get(1), days.get(4), list)))
          .isEqualTo(expected);
      assertThat(new BusinessDays().calculate(RowFactory.create(days.get(4), days.get(1), list)))
          .isEqualTo(-expected);
    }
  }
}
