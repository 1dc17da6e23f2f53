package dev.weft.pipeline;

import java.util.List;
import java.util.Optional;

/** A rule that a table's rows must keep, and what happens to those that do not. */
public record Check(String name, Place place, Rule rule, Action onFail) {
  /** What a row that fails brings about. */
  public enum Action {
    WARN,
    QUARANTINE,
    FAIL
  }

  /** What is asked of a row. */
  public sealed interface Rule {}

  /** The condition is true; NULL is not. */
  public record Require(Text condition) implements Rule {}

  /** No other row has the same values, unless one of them is NULL. */
  public record Unique(List<Text> columns) implements Rule {}

  /** A row of another table has the same values in {@code to}, unless one of them is NULL. */
  public record Reference(Text table, List<Text> columns, List<Text> to) implements Rule {}

  private static final List<String> RULES = List.of("require", "unique", "references");

  static Optional<Check> read(Section parent, String name) {
    PipelineReader.requirePlainName(parent, name);
    Section section = parent.section(name);
    section.allowOnly(List.of("require", "unique", "references", "using", "to", "on-fail"));
    section.requireOneOf(RULES);
    section.allowOnlyBeside("references", List.of("using", "to"));
    Action onFail = section.choice("on-fail", Action.class).orElse(Action.FAIL);
    return rule(section).map(rule -> new Check(name, section.place(), rule, onFail));
  }

  private static Optional<Rule> rule(Section section) {
    if (section.has("unique")) {
      return Optional.of(new Unique(section.requiredTexts("unique")));
    } else if (!section.has("references")) {
      return section.sql("require").map(Require::new);
    }
    List<Text> using = section.requiredTexts("using");
    List<Text> to = section.has("to") ? section.texts("to") : using;
    if (to.size() != using.size()) {
      section.complain("to", "needs one column for each of \"using\".");
      return Optional.empty();
    }
    return Optional.of(new Reference(section.required("references"), using, to));
  }

  /** The table that the check refers to, if any. */
  Optional<Text> input() {
    return rule instanceof Reference reference ? Optional.of(reference.table()) : Optional.empty();
  }

  /** All that decides which rows fail it, as text. */
  public String meaning() {
    return List.of(name, rule, onFail).toString();
  }
}
