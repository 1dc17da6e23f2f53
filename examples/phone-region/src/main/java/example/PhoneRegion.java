package example;

import dev.weft.api.Calculator;
import dev.weft.api.Setting;
import dev.weft.api.Settings;
import java.util.Comparator;
import java.util.List;
import java.util.ResourceBundle;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** The region of a phone number, by its prefix. */
public final class PhoneRegion implements Calculator {
  private static final long serialVersionUID = 1L;
  private static final ResourceBundle REGIONS = ResourceBundle.getBundle("example.prefixes");

  private String home = "";

  @Override
  public String name() {
    return "phone_region";
  }

  @Override
  public String description() {
    return "The region of a phone number; NULL if its prefix is not known.";
  }

  @Override
  public List<Setting> settings() {
    return List.of(Setting.optional("home-code", Setting.Type.INT).withDefault("49"));
  }

  @Override
  public void configure(Settings settings) {
    home = String.valueOf(settings.integer("home-code"));
  }

  @Override
  public List<DataType> argumentTypes() {
    return List.of(DataTypes.StringType);
  }

  @Override
  public DataType resultType() {
    return DataTypes.StringType;
  }

  /** Raise it when the prefixes or the code change. */
  @Override
  public int version() {
    return 1;
  }

  @Override
  public Object calculate(Row arguments) {
    String number =
        arguments.isNullAt(0) ? "" : arguments.getString(0).replaceAll("\\(0\\)|[^\\d+]", "");
    if (!number.matches("[+0]\\d+")) {
      return null;
    }
    String digits = number.replaceFirst("^00", "+").replaceFirst("^0", "+" + home).substring(1);
    return REGIONS.keySet().stream()
        .filter(digits::startsWith)
        .max(Comparator.comparingInt(String::length))
        .map(REGIONS::getString)
        .orElse(null);
  }
}
