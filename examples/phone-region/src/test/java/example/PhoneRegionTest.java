package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.api.Settings;
import java.util.Map;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PhoneRegionTest {
  @ParameterizedTest
  @CsvSource({
    "+49 (0)30 1234, Berlin",
    "0049 561 1234, Germany",
    "021 1234, Shanghai",
    "+999 1,",
    "1234,",
    ","
  })
  void theLongestPrefixCounts(String number, String region) {
    PhoneRegion calculator = new PhoneRegion();
    calculator.configure(new Settings(Map.of("home-code", "86")));
    assertEquals(region, calculator.calculate(RowFactory.create(new Object[] {number})));
  }
}
