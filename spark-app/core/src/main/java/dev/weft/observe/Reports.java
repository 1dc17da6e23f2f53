package dev.weft.observe;

import com.typesafe.config.ConfigUtil;
import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Table;
import dev.weft.plan.Refresh;
import dev.weft.plan.ResolvedTable;
import dev.weft.run.Finding;
import dev.weft.run.Forecast;
import dev.weft.run.Maintenance;
import dev.weft.run.Trial;
import dev.weft.transform.Difference;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** What {@code plan}, {@code verify} and {@code maintain} print. */
public final class Reports {
  private Reports() {}

  public static List<String> lines(Table table, Forecast.Entry entry) {
    Refresh refresh = entry.refresh();
    String verb =
        refresh instanceof Refresh.Rebuild
            ? "rebuild"
            : refresh instanceof Refresh.Merge ? "merge" : "unchanged";
    return Stream.concat(
            Stream.of("%s: %s (%s)".formatted(table.label(), verb, refresh.reason())),
            entry.notes().stream().map(note -> "  " + note))
        .toList();
  }

  public static List<String> lines(Finding.Subject subject, Finding finding) {
    String verdict =
        switch (finding.verdict()) {
          case EQUAL -> "equals " + subject.reference();
          case NOT_COMPARABLE -> "not compared";
          case OUTDATED -> "out of date";
          case SOURCE_MOVED_ON -> "the source has moved on";
          case INPUTS_MOVED_ON -> "its inputs have moved on";
          case WRONG -> "WRONG";
        };
    Difference.Counts counts = finding.counts();
    String line =
        subject.name()
            + ": "
            + verdict
            + (counts.total() == 0
                ? ""
                : ": %s missing, %s different, %s extra"
                    .formatted(
                        Words.count(counts.inserted(), "row"),
                        Words.number(counts.updated()),
                        Words.number(counts.deleted())))
            + (finding.detail().isEmpty() ? "" : " (" + finding.detail() + ")");
    // A control character in the data must not reach the terminal as one.
    return Stream.concat(
            Stream.of(line),
            finding.samples().stream().map(sample -> "  " + sample.replaceAll("\\p{Cc}", " ")))
        .toList();
  }

  public static List<String> lines(Maintenance.Done done) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "%s: %s rewritten, %s"
            .formatted(
                done.table(),
                Words.count(done.filesRewritten(), "file"),
                done.keptFor().isEmpty()
                    ? FileUtils.byteCountToDisplaySize(done.bytesFreed()) + " freed"
                    : "old files kept until the next run of " + String.join(", ", done.keptFor())));
    if (!done.copies().isEmpty()) {
      lines.add("  made from it, and not purged: " + String.join(", ", done.copies()));
    }
    return lines;
  }

  public static List<String> lines(Trial.Result result) {
    return Stream.concat(
            Stream.of(result.name() + (result.differences().isEmpty() ? ": passed" : ": FAILED")),
            result.differences().stream().flatMap(String::lines).map(line -> "  " + line))
        .toList();
  }

  /** The bronze tables' columns and keys, as HOCON. */
  public static List<String> schemas(List<ResolvedTable> tables) {
    return tables.stream()
        .filter(table -> table.definition() instanceof BronzeTable)
        .map(
            table ->
                "schemas.%s {%n  columns = %s%n%s}"
                    .formatted(
                        table.definition().name(),
                        ConfigUtil.quoteString(
                            table.schema().asNullable().toDDL().replaceAll(",(?=\\D)", ", ")),
                        table
                            .key()
                            .map(
                                key ->
                                    "  key = %s%n"
                                        .formatted(
                                            key.stream().map(ConfigUtil::quoteString).toList()))
                            .orElse("")))
        .toList();
  }

  public static String conclusion(List<Finding> findings) {
    long wrong =
        findings.stream().filter(finding -> finding.verdict() == Finding.Verdict.WRONG).count();
    if (wrong > 0) {
      return Words.count(wrong, "table")
          + (wrong == 1 ? " is" : " are")
          + " wrong. Repair with: run --full";
    }
    return findings.stream().anyMatch(Finding::isDifference)
        ? "No table is wrong, but some are behind. A run brings them up to date."
        : "No differences.";
  }
}
