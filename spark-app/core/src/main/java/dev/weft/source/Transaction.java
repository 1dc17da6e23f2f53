package dev.weft.source;

import dev.weft.api.SourceException;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.ParameterValues;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Source;
import dev.weft.pipeline.Text;
import dev.weft.spark.Cancellation;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Consumer;

/** A script's statements on a database. */
public final class Transaction {
  private final Endpoint endpoint;
  private final ZoneId timezone;

  public Transaction(Source source, ZoneId timezone) {
    endpoint = new Endpoint(source, timezone);
    this.timezone = timezone;
  }

  /** Throws a mistake for a parameter that has no value, or a statement that would be lost. */
  public void check(Text sql, ParameterValues parameters) {
    String bare = sql.value().replaceAll("(?s)" + endpoint.dialect().quotedText(), " ");
    if (endpoint.dialect().runsFirstStatementOnly()
        && bare.matches("(?is)(?!.*\\bTRIGGER\\b).*;[\\s;]*[^\\s;].*")) {
      throw new Mistake(
          sql.place(),
          "holds several statements, of which this database would run one.\n"
              + "Write them as a list: sql = [\"…\", \"…\"].");
    }
    bind(sql, parameters);
  }

  private Fragment bind(Text sql, ParameterValues parameters) {
    return Fragment.bind(
        sql.value(),
        endpoint.dialect(),
        name -> endpoint.dialect().parameterOfScript(name, parameters.valueOf(name, sql.place())));
  }

  /** Commits all statements or none. {@code output} hears their counts and the server's notices. */
  public void execute(
      List<Text> statements,
      ParameterValues parameters,
      Cancellation cancellation,
      Consumer<String> output) {
    Place place = statements.get(0).place();
    try (Link link = endpoint.connectToWrite()) {
      cancellation.onCancel(
          () -> {
            link.cancel();
            link.abort();
          });
      link.connection().setAutoCommit(false);
      endpoint.dialect().beginScript(link, timezone);
      for (Text sql : statements) {
        place = sql.place();
        link.update(bind(sql, parameters), output);
      }
      if (!cancellation.isCancelled()) {
        link.connection().commit();
        return;
      }
      throw new Failure(cancellation.reason().orElseThrow());
    } catch (SQLException e) {
      throw new Failure(
          place,
          "the database says: "
              + endpoint.words(e)
              + "\nMend the statement, or check this user's rights.");
    } catch (SourceException e) {
      throw new Failure(place, String.valueOf(e.getMessage()));
    }
  }
}
