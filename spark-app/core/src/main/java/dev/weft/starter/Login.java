package dev.weft.starter;

import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.Places;
import dev.weft.pipeline.Secrets;
import dev.weft.pipeline.Source;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * How {@code init} logs in, and how the file that it writes will.
 *
 * @param password the value of the environment variable {@code passwordVariable}
 */
public record Login(
    String url, Optional<String> user, String passwordVariable, Optional<String> password) {
  public Source asSource() {
    if (!Secrets.of(url, Map.of()).mask(url).equals(url)) {
      throw new Mistake(
          Place.argument("--url"),
          "holds a password, which would end up in the file.\nTake it out, and put it in the environment variable %s."
              .formatted(passwordVariable));
    }
    if (!passwordVariable.matches("[A-Za-z_]\\w*")) {
      throw new Mistake(
          Place.argument("--password-env"),
          "is not the name of an environment variable.\n"
              + "Give the variable's name, such as ERP_PASSWORD, and not its value.");
    }
    Map<String, String> properties = new HashMap<>();
    user.ifPresent(name -> properties.put("user", name));
    password.ifPresent(secret -> properties.put("password", secret));
    return new Source(
        "db",
        new Places(Place.argument("--url"), Map.of()),
        url,
        properties,
        Source.DEFAULT_MAX_CONNECTIONS,
        OptionalInt.empty(),
        Source.DEFAULT_STALL_TIMEOUT,
        true,
        false,
        Optional.empty(),
        Optional.empty());
  }

  @Override
  public String toString() {
    return "login";
  }
}
