package dev.weft.plan;

import static java.util.Objects.requireNonNull;

import dev.weft.api.TableRequest;
import dev.weft.lake.TableVersion;
import dev.weft.pipeline.Branch;
import dev.weft.pipeline.Problem;
import dev.weft.pipeline.QueryTable;
import dev.weft.pipeline.Table;
import dev.weft.pipeline.TransformTable;
import dev.weft.transform.Derivation;
import dev.weft.transform.RowRule;
import dev.weft.transform.Screen;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * A table whose definition has no mistake.
 *
 * @param key the columns that identify a row, if any do; an empty list for a table of one row
 * @param inputs the names of the tables that it is made from
 * @param fingerprint changes whenever the table's meaning does
 * @param comments by column
 */
public record ResolvedTable(
    Table definition,
    StructType schema,
    Optional<List<String>> key,
    List<String> inputs,
    Fingerprint fingerprint,
    Recipe recipe,
    Screen screen,
    Optional<Periods> periods,
    Map<String, String> comments) {

  /** The versions of this table's inputs, in its order. */
  public Map<String, TableVersion> inputsAmong(Map<String, TableVersion> versions) {
    return among(inputs, versions);
  }

  /** The same of the tables that its checks refer to. */
  public Map<String, TableVersion> referencesAmong(Map<String, TableVersion> versions) {
    return among(screen.references(), versions);
  }

  /** Its inputs, and the tables that its checks refer to. */
  public List<String> needs() {
    return Stream.concat(inputs.stream(), screen.references().stream()).distinct().toList();
  }

  /** The key, if two rows that share it must be looked for before a commit. */
  public Optional<List<String>> uncheckedKey() {
    return periods
        .map(Periods::key)
        .orElse(key)
        .filter(
            names ->
                recipe instanceof Copy copy
                    ? !copy.keyEnforced()
                    : definition instanceof QueryTable || definition instanceof TransformTable);
  }

  /** Whether it is a snapshot that this run may not write. */
  public boolean isClosed() {
    return periods.filter(known -> known.state() == Periods.State.CLOSED).isPresent();
  }

  /** Its stored rows without those of closed periods. */
  public Dataset<Row> openRows(Dataset<Row> stored) {
    return periods.map(known -> known.ofCurrent(stored)).orElse(stored);
  }

  /** Computed rows as it stores them. */
  public Dataset<Row> asStored(Dataset<Row> rows) {
    return periods.map(known -> known.stamp(rows)).orElse(rows);
  }

  private static Map<String, TableVersion> among(
      List<String> names, Map<String, TableVersion> versions) {
    Map<String, TableVersion> own = new LinkedHashMap<>();
    names.forEach(name -> own.put(name, requireNonNull(versions.get(name))));
    return own;
  }

  /** Where the rows come from. */
  public sealed interface Recipe {}

  /** From a source, which may or may not keep the key unique itself. */
  public record Copy(
      String source, TableRequest request, boolean keyEnforced, Map<String, String> sourceNames)
      implements Recipe {}

  /**
   * From other tables of the lake.
   *
   * @param obstacle what it has that keeps a part of it from being computed alone
   * @param warning what makes it costly for no good reason
   */
  public record Derive(
      Derivation derivation,
      boolean deterministic,
      Optional<String> obstacle,
      Optional<Problem> warning,
      Optional<Unmatched> unmatched,
      Supplier<ColumnSources> sources)
      implements Recipe {}

  /** From the checks of the table {@code of}, which writes them. */
  public record Quarantined(String of) implements Recipe {}

  /** The rows of a branch's input that match no case. */
  public record Unmatched(Branch branch, String input, RowRule.Condition rows) {}
}
