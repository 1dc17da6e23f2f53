package dev.weft.pipeline;

import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A step of a run that makes no table.
 *
 * @param before names of the tables, layers and scripts that wait for it
 * @param after names of those that it waits for
 */
public record Script(
    String name,
    Place place,
    Work work,
    List<Text> before,
    List<Text> after,
    Optional<TimeLimit> timeout) {
  public static final String SECTION = "scripts";

  /** What a script does. */
  public sealed interface Work {}

  /** Statements on a database, in one transaction. */
  public record Statements(String source, List<Text> sql) implements Work {}

  /** A program, which starts in the folder of the file that names it. */
  public record Program(List<String> command, Place place, Map<String, String> environment)
      implements Work {
    /** The program alone, since the rest may hold a secret. */
    @Override
    public String toString() {
      return command.get(0);
    }
  }

  public String label() {
    return SECTION + "." + name;
  }

  Secrets secrets() {
    Map<String, String> environment =
        work instanceof Program program ? program.environment() : Map.of();
    return environment.values().stream()
        .map(value -> Secrets.of(value, Map.of()))
        .reduce(Secrets.of("", environment), Secrets::and);
  }

  static Script read(Section parent, String name, Map<String, Source> sources) {
    PipelineReader.requirePlainName(parent, name);
    Section section = parent.section(name);
    section.allowOnly(
        List.of(
            "source",
            "sql",
            "shell",
            "python",
            "interpreter",
            "env",
            "before",
            "after",
            "timeout",
            "description"));
    section.requireOneOf(List.of("sql", "shell", "python"));
    section.allowOnlyBeside("sql", List.of("source"));
    section.allowOnlyBeside("python", List.of("interpreter"));
    section.forbidBoth("sql", "env");
    return new Script(
        name,
        section.place(),
        section.has("sql") ? statements(section, sources) : program(section),
        section.texts("before"),
        section.texts("after"),
        section.timeLimit("timeout"));
  }

  private static Statements statements(Section section, Map<String, Source> sources) {
    String source = section.required("source").value();
    List<String> databases =
        sources.values().stream()
            .filter(known -> known.plugin().isEmpty())
            .map(Source::name)
            .toList();
    if (!source.isEmpty() && !databases.contains(source)) {
      section.complain("source", Names.unknown("database", source, databases));
    }
    return new Statements(
        source, section.requiredTexts("sql").isEmpty() ? List.of() : section.sqlItems("sql"));
  }

  private static Program program(Section section) {
    Map<String, String> environment = PipelineReader.plain(section.freeKeys("env"));
    for (String variable : environment.keySet()) {
      if (!variable.matches("[A-Za-z_]\\w*")) {
        section.complain(
            "env",
            "\"%s\" cannot name a variable.\nUse letters, digits and _.".formatted(variable));
      }
    }
    Optional<Text> python = section.filled("python");
    if (python.isEmpty()) {
      String command = section.filled("shell").map(Text::value).orElse("");
      // With -e, a failure in any line fails the script.
      return new Program(List.of("sh", "-ec", command), section.placeOf("shell"), environment);
    }
    File file = python.get().place().folder().resolve(python.get().value()).toFile();
    if (!file.isFile()) {
      section.complain("python", "there is no file %s.\nCheck the path.".formatted(file));
    }
    String interpreter = section.filled("interpreter").map(Text::value).orElse("python3");
    return new Program(
        List.of(interpreter, "-u", file.toString()), python.get().place(), environment);
  }
}
