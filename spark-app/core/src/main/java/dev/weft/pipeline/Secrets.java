package dev.weft.pipeline;

import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Passwords and the like, kept only to strike them from what drivers and Spark say. */
public final class Secrets implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final String SECRET_KEY = "(?:password|passwd|pwd|secret|token|credential|jaas)";
  private static final Pattern KEY = Pattern.compile("(?i)" + SECRET_KEY);
  private static final List<Pattern> IN_URL =
      List.of(
          Pattern.compile("(?i)" + SECRET_KEY + "\\w*=(\\{[^}]*}|[^&;]+)"),
          Pattern.compile("//[^/:@?;]*:([^?;]+)@"),
          Pattern.compile("(?i)^jdbc:oracle:\\w+:[^/@]+/(.+)@"));

  private static final int SHORTEST_DISTINCT = 6;

  private final List<String> longestFirst;

  private Secrets(Stream<String> values) {
    longestFirst =
        values
            .filter(value -> !value.isEmpty())
            .distinct()
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList();
  }

  /** The secrets inside a URL, and the settings whose keys sound secret. */
  public static Secrets of(String url, Map<String, String> settings) {
    Stream<String> inUrl =
        IN_URL.stream()
            .flatMap(pattern -> pattern.matcher(url).results())
            .map(match -> match.group(1));
    Stream<String> inSettings =
        settings.entrySet().stream()
            .filter(setting -> soundsSecret(setting.getKey()))
            .map(Map.Entry::getValue);
    return new Secrets(Stream.concat(inUrl, inSettings));
  }

  public static Secrets of(List<String> values) {
    return new Secrets(values.stream());
  }

  public static boolean soundsSecret(String key) {
    return KEY.matcher(key).find();
  }

  public Secrets and(Secrets other) {
    return new Secrets(Stream.concat(longestFirst.stream(), other.longestFirst.stream()));
  }

  /**
   * For another program's output, where a secret may stand inside a word, or be one of its lines.
   */
  public String maskEverywhere(String text) {
    String masked = mask(text);
    for (String part :
        longestFirst.stream()
            .flatMap(String::lines)
            .filter(line -> line.length() >= SHORTEST_DISTINCT)
            .toList()) {
      masked = masked.replace(part, "***");
    }
    return masked;
  }

  /** Those of a process's variables that sound secret, and are too long to be a mere switch. */
  public static Secrets ofEnvironment(Map<String, String> variables) {
    return new Secrets(
        variables.entrySet().stream()
            .filter(
                variable ->
                    soundsSecret(variable.getKey()) && !variable.getKey().matches("(OLD)?PWD"))
            .map(Map.Entry::getValue)
            .filter(value -> value.length() >= SHORTEST_DISTINCT));
  }

  /** Strikes whole words only: a password "sql" must not show itself in "postgre***". */
  public String mask(String text) {
    String masked = text;
    for (String secret : longestFirst) {
      masked =
          masked.replaceAll("(?<!\\p{Alnum})" + Pattern.quote(secret) + "(?!\\p{Alnum})", "***");
    }
    return masked;
  }

  /** The texts in a formula that hashes or encrypts may be its salt or key. */
  public String maskFormula(String formula) {
    return mask(
        formula.matches("(?is).*(sha\\d?|md5|hash\\d*|hmac\\w*|crypt)\\s*\\(.*")
            ? formula.replaceAll("'[^']*'|\"[^\"]*\"", "'***'")
            : formula);
  }
}
