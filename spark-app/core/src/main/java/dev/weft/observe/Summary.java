package dev.weft.observe;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.api.PublishOutcome;
import dev.weft.api.RunOutcome;
import dev.weft.api.ScriptOutcome;
import dev.weft.api.TableOutcome;
import dev.weft.api.TableOutcome.Mode;
import dev.weft.api.TaskFigures;
import dev.weft.pipeline.CatalogEntries;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** How a run ended, for people and for programs. */
public final class Summary {
  private Summary() {}

  /** The tables' notes, then one line on the whole run. */
  public static List<String> lines(RunOutcome run) {
    List<String> lines = new ArrayList<>();
    run.tables()
        .forEach(table -> table.notes().forEach(note -> lines.add(table.label() + ": " + note)));
    StringJoiner counts = new StringJoiner("; ");
    List<TableOutcome.Commit> rebuilt = commits(run, Mode.FULL);
    if (!rebuilt.isEmpty()) {
      counts.add(
          Words.count(rebuilt.size(), "table")
              + " built with "
              + Words.count(rebuilt.stream().mapToLong(TableOutcome.Commit::rows).sum(), "row"));
    }
    List<TableOutcome.Commit> merged = commits(run, Mode.INCREMENTAL);
    if (!merged.isEmpty()) {
      counts.add(Words.count(merged.size(), "table") + " merged (" + Words.changes(merged) + ")");
    }
    for (Mode mode : List.of(Mode.UNCHANGED, Mode.FAILED, Mode.SKIPPED)) {
      long tables = run.tables().stream().filter(table -> table.mode() == mode).count();
      if (tables > 0) {
        counts.add(Words.count(tables, "table") + " " + mode.label());
      }
    }
    for (ScriptOutcome.Status status : ScriptOutcome.Status.values()) {
      long scripts = run.scripts().stream().filter(script -> script.status() == status).count();
      if (scripts > 0) {
        counts.add(Words.count(scripts, "script") + " " + status.label());
      }
    }
    for (boolean failed : List.of(false, true)) {
      long copies =
          run.published().stream()
              .filter(
                  copy ->
                      !copy.name().equals(CatalogEntries.KEY)
                          && copy.mode() != Mode.UNCHANGED
                          && failed == (copy.mode() == Mode.FAILED))
              .count();
      if (copies > 0) {
        counts.add(Words.count(copies, "table") + (failed ? " not published" : " published"));
      }
    }
    String ending =
        run.status() == RunOutcome.Status.CANCELLED
            ? "was cancelled after"
            : run.status().label() + " in";
    lines.add(
        "%s %s %s: %s.".formatted(run.pipeline(), ending, Words.seconds(run.duration()), counts));
    if (run.status() != RunOutcome.Status.SUCCEEDED) {
      lines.add("A table that failed or was skipped keeps its previous version.");
    }
    return lines;
  }

  /** Each distinct failure once: a source that is down fails all its tables in the same words. */
  public static List<String> failures(RunOutcome run) {
    return run.status() == RunOutcome.Status.CANCELLED
        ? List.of()
        : Stream.of(
                run.scripts().stream()
                    .filter(script -> script.status() == ScriptOutcome.Status.FAILED)
                    .map(ScriptOutcome::reason),
                run.tables().stream()
                    .filter(table -> table.mode() == Mode.FAILED)
                    .map(TableOutcome::reason),
                run.published().stream()
                    .filter(copy -> copy.mode() == Mode.FAILED)
                    .map(PublishOutcome::reason))
            .flatMap(reasons -> reasons)
            .distinct()
            .toList();
  }

  public static String json(RunOutcome run) {
    return tree(run).toString();
  }

  public static ObjectNode tree(RunOutcome run) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("run_id", run.runId())
            .put("status", run.status().label())
            .put("seconds", run.duration().toMillis() / 1000.0);
    ArrayNode tables = json.putArray("tables");
    for (TableOutcome table : run.tables()) {
      Optional<TableOutcome.Commit> commit = table.commit();
      ObjectNode item =
          tables
              .addObject()
              .put("name", table.name())
              .put("layer", table.layer())
              .put("mode", table.mode().label())
              .put("reason", table.reason())
              .put("inserted", commit.map(TableOutcome.Commit::inserted).orElse(0L))
              .put("updated", commit.map(TableOutcome.Commit::updated).orElse(0L))
              .put("deleted", commit.map(TableOutcome.Commit::deleted).orElse(0L))
              .put("seconds", table.duration().toMillis() / 1000.0);
      table.notes().forEach(item.putArray("notes")::add);
      TaskFigures tasks = table.tasks();
      item.putObject("tasks")
          .put("count", tasks.count())
          .put("slowest_seconds", tasks.slowest().toMillis() / 1000.0)
          .put("median_seconds", tasks.median().toMillis() / 1000.0)
          .put("spilled_bytes", tasks.spilledBytes())
          .put("retries", tasks.retries())
          .put("speculative_copies", tasks.copies())
          .put("copies_won", tasks.copiesWon());
    }
    ArrayNode scripts = json.putArray("scripts");
    for (ScriptOutcome script : run.scripts()) {
      ObjectNode item =
          scripts
              .addObject()
              .put("name", script.name())
              .put("status", script.status().label())
              .put("reason", script.reason())
              .put("seconds", script.duration().toMillis() / 1000.0);
      script.output().forEach(item.putArray("output")::add);
    }
    ArrayNode published = json.putArray("published");
    for (PublishOutcome copy : run.published()) {
      published
          .addObject()
          .put("name", copy.name())
          .put("to", copy.to())
          .put("mode", copy.mode().label())
          .put("reason", copy.reason())
          .put("written", copy.written())
          .put("removed", copy.removed())
          .put("seconds", copy.duration().toMillis() / 1000.0);
    }
    return json;
  }

  private static List<TableOutcome.Commit> commits(RunOutcome run, Mode mode) {
    return run.tables().stream()
        .filter(table -> table.mode() == mode)
        .flatMap(table -> table.commit().stream())
        .toList();
  }
}
