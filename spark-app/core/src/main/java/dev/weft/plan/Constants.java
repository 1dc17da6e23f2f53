package dev.weft.plan;

import dev.weft.pipeline.Names;
import dev.weft.pipeline.ParameterValues;
import dev.weft.plugin.Plugins;
import dev.weft.transform.Columns;
import java.time.ZonedDateTime;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Literal;

/** What has one value for a whole command: the parameters, the time, and the plugins. */
public record Constants(ParameterValues parameters, ZonedDateTime now, Plugins plugins) {
  /** The value of a function that reads the clock. */
  Optional<Literal> clock(String function) {
    return Optional.ofNullable(
            switch (Names.fold(function)) {
              case "current_date", "curdate" -> now.toLocalDate();
              case "current_timestamp", "now" -> now.toInstant();
              case "localtimestamp" -> now.toLocalDateTime();
              case "unix_timestamp" -> (Object) now.toEpochSecond();
              default -> null;
            })
        .map(Columns::literal);
  }
}
