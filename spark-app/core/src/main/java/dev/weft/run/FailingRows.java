package dev.weft.run;

import dev.weft.pipeline.Branch;
import dev.weft.pipeline.Check;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Problem;
import dev.weft.plan.ResolvedTable;
import dev.weft.transform.Change;
import dev.weft.transform.RowRule;
import dev.weft.transform.Screen;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The rows that a table's checks warn of and that its branch drops. Their numbers are committed
 * with the table, so that every run tells of them and none has to count them anew.
 */
final class FailingRows {
  private static final String BRANCH = "branches.";

  private final Map<String, Long> failing;
  private final Map<String, String> samples = new HashMap<>();

  FailingRows(Map<String, Long> stored) {
    failing = new TreeMap<>(stored);
  }

  static String rows(long count) {
    return String.format(Locale.ROOT, "%,d row%s", count, count == 1 ? "" : "s");
  }

  Map<String, Long> failing() {
    return Map.copyOf(failing);
  }

  /** Takes all that the checks found, and throws if one of them fails the table. */
  void take(List<Screen.Offence> offences) {
    List<String> fatal =
        offences.stream()
            .filter(offence -> offence.check().onFail() == Check.Action.FAIL)
            .map(
                offence ->
                    new Problem(
                            offence.check().place(),
                            "fails for %s, such as %s.\nCorrect the data, or set on-fail = quarantine or warn."
                                .formatted(rows(offence.rows()), offence.sample()))
                        .toString())
            .toList();
    if (!fatal.isEmpty()) {
      throw new Failure(String.join("\n", fatal));
    }
    failing.keySet().removeIf(name -> !name.startsWith(BRANCH));
    for (Screen.Offence offence : offences) {
      failing.put(offence.check().name(), offence.rows());
      samples.put(offence.check().name(), ", such as " + offence.sample());
    }
  }

  /** Counts a branch's unmatched rows among all of its input, and throws if they fail it. */
  void countUnmatched(
      Optional<ResolvedTable.Unmatched> rule, Function<String, Dataset<Row>> inputs) {
    failing.keySet().removeIf(name -> name.startsWith(BRANCH));
    if (rule.isEmpty()) {
      return;
    }
    Branch branch = rule.get().branch();
    RowRule.Condition unmatched = rule.get().rows();
    Dataset<Row> all = inputs.apply(rule.get().input());
    Optional<Screen.Tally> found =
        Screen.count(all.where(unmatched.condition()), unmatched.columns());
    if (found.isPresent() && branch.unmatched().orElseThrow() == Branch.Unmatched.FAIL) {
      throw new Failure(
          branch.place(),
          "no case matches %s, such as %s.\nAdd a last case without \"when\", or set unmatched = drop."
              .formatted(rows(found.get().rows()), found.get().sample()));
    }
    found.ifPresent(tally -> failing.put(branch.place().subject(), tally.rows()));
  }

  /** By how many a change raises a branch's unmatched rows. */
  static long newlyUnmatched(ResolvedTable.Unmatched rule, Map<String, Change> changes) {
    Change change = changes.get(rule.input());
    Column unmatched = rule.rows().condition();
    return change == null
        ? 0
        : change.added().where(unmatched).count() - change.removed().where(unmatched).count();
  }

  void addUnmatched(
      ResolvedTable.Unmatched rule, long more, Function<String, Dataset<Row>> inputs) {
    String name = rule.branch().place().subject();
    if (more != 0 && rule.branch().unmatched().orElseThrow() == Branch.Unmatched.FAIL) {
      countUnmatched(Optional.of(rule), inputs);
    } else if (failing.merge(name, more, Long::sum) == 0) {
      failing.remove(name);
    }
  }

  List<String> notes() {
    return failing.entrySet().stream()
        .map(
            found ->
                found.getKey().startsWith(BRANCH)
                    ? "%s drops %s that no case matches"
                        .formatted(found.getKey(), rows(found.getValue()))
                    : "warning: the check \"%s\" fails for %s%s"
                        .formatted(
                            found.getKey(),
                            rows(found.getValue()),
                            samples.getOrDefault(found.getKey(), "")))
        .toList();
  }
}
