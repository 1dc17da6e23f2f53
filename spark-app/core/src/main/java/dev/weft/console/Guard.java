package dev.weft.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.security.MessageDigest;
import java.util.List;
import java.util.Objects;

/**
 * Who may ask. The token travels in a header and never in a cookie, so a browser sends it for no
 * other site. The page's own files hold no data, and need none.
 */
final class Guard {
  private final byte[] expected;

  Guard(String token) {
    expected = ("Bearer " + token).getBytes(UTF_8);
  }

  static void confinePage(Context context) {
    context.header(
        "Content-Security-Policy",
        "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'");
    context.header("X-Content-Type-Options", "nosniff");
    context.header("Referrer-Policy", "no-referrer");
  }

  /** Wraps each route, so that no spelling of a path can pass it by. */
  Handler protect(Handler route) {
    return context -> {
      context.header("Cache-Control", "no-store");
      if (!List.of("same-origin", "none")
          .contains(Objects.toString(context.header("Sec-Fetch-Site"), "none"))) {
        throw new Refused(403, "Pages of other sites may not use this server.");
      } else if (!MessageDigest.isEqual(
          expected, Objects.toString(context.header("Authorization"), "").getBytes(UTF_8))) {
        context.header("WWW-Authenticate", "Bearer");
        throw new Refused(
            401,
            "The token is missing or wrong.\nSend the header \"Authorization: Bearer TOKEN\".");
      }
      route.handle(context);
    };
  }
}
