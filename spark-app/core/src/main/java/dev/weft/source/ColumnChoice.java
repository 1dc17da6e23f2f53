package dev.weft.source;

import dev.weft.api.SourceException;
import dev.weft.api.SourceException.Kind;
import dev.weft.api.TableRequest;
import dev.weft.pipeline.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.sql.types.DataType;
import org.slf4j.LoggerFactory;

/** What {@code columns}, {@code exclude}, {@code key}, {@code types} and {@code rename} choose. */
public final class ColumnChoice {
  private final List<String> available;
  private final List<String> chosen;
  private final List<String> key;
  private final Optional<String> cursor;
  private final Map<String, String> renamed = new HashMap<>();
  private final Map<String, DataType> types = new HashMap<>();
  private final List<SourceException> mistakes = new ArrayList<>();

  /** Throws the first mistake, with all others as suppressed exceptions. */
  public ColumnChoice(TableRequest request, List<String> available, List<String> primaryKey) {
    this.available = available;
    List<String> excluded = findAll("exclude", request.exclude());
    chosen =
        request.columns().isEmpty()
            ? available.stream().filter(column -> !excluded.contains(column)).toList()
            : findAll("columns", request.columns());
    key = request.key().isEmpty() ? primaryKey : findAll("key", request.key());
    request
        .rename()
        .forEach(
            (column, name) -> find("rename", column).ifPresent(found -> renamed.put(found, name)));
    request
        .types()
        .forEach(
            (column, type) -> find("types", column).ifPresent(found -> parseType(found, type)));
    cursor = request.cursor().flatMap(wanted -> find("cursor", wanted.column()));
    if (mistakes.isEmpty()) {
      checkCursor();
      checkChosen(request.columns().isEmpty() ? "exclude" : "columns");
      checkNames();
    }
    if (!mistakes.isEmpty()) {
      mistakes.stream().skip(1).forEach(mistakes.get(0)::addSuppressed);
      throw mistakes.get(0);
    }
  }

  public List<String> chosen() {
    return chosen;
  }

  public List<String> key() {
    return key;
  }

  public String lakeName(String column) {
    return Names.storable(renamed.getOrDefault(column, column));
  }

  /** By their names in the lake. */
  public Map<String, String> sourceNames() {
    return chosen.stream().collect(Collectors.toMap(this::lakeName, column -> column));
  }

  public Optional<DataType> typeOf(String column) {
    return Optional.ofNullable(types.get(column));
  }

  Optional<String> cursor() {
    return cursor;
  }

  private void checkCursor() {
    if (cursor.isPresent() && key.isEmpty()) {
      complain(
          "cursor",
          "needs a key, to tell a changed row from a new one.\nSet \"key\", or remove the cursor.");
    } else if (cursor.isPresent() && !chosen.contains(cursor.get())) {
      complain("cursor", "is a column that is left out.\nKeep it in the table.");
    }
  }

  private void checkChosen(String choosingKey) {
    if (chosen.isEmpty()) {
      complain(
          choosingKey,
          "leaves no column to read.\nKeep at least one, and check that this user may read it.");
    }
    key.stream()
        .filter(column -> !chosen.contains(column))
        .forEach(
            column ->
                complain(
                    choosingKey,
                    "leaves out \"%s\", which is part of the key.\nKeep it, or set \"key\" to other columns."
                        .formatted(column)));
  }

  private void checkNames() {
    Map<String, String> owners = new HashMap<>();
    for (String column : chosen) {
      String name = lakeName(column);
      String remedy =
          "Give it another name with rename { \"%s\" = NEW_NAME }, or exclude it."
              .formatted(column);
      String earlier = owners.putIfAbsent(Names.fold(name), column);
      if (column.equals(earlier)) {
        complain("query", "has two columns named \"%s\".\nName one with AS.".formatted(column));
      } else if (earlier != null) {
        complain(
            "rename",
            "the columns \"%s\" and \"%s\" would both be \"%s\" in the lake, where case does not count.\n%s"
                .formatted(earlier, column, name, remedy));
      } else if (name.isEmpty() || Names.isReserved(name)) {
        complain(
            "rename", "a column cannot be named \"%s\" in the lake.\n%s".formatted(name, remedy));
      }
    }
  }

  private void parseType(String column, String written) {
    try {
      DataType type = DataType.fromDDL(written);
      if (ExactValues.supports(type)) {
        types.put(column, type);
        return;
      }
    } catch (Exception e) {
      LoggerFactory.getLogger(ColumnChoice.class).debug("Not a type: {}", written, e);
    }
    complain(
        "types",
        "\"%s\" is no type for \"%s\".\nChoose from: string, boolean, int, bigint, \"decimal(38,10)\", float, double, date, timestamp, timestamp_ntz, binary."
            .formatted(written, column));
  }

  private List<String> findAll(String fileKey, List<String> names) {
    return names.stream().flatMap(name -> find(fileKey, name).stream()).distinct().toList();
  }

  /** By the source's name, or else by the name that it gets in the lake. */
  private Optional<String> find(String fileKey, String name) {
    Optional<String> found =
        Names.find(name, available)
            .or(
                () ->
                    available.stream()
                        .filter(column -> Names.storable(column).equals(name))
                        .findFirst());
    if (found.isEmpty()) {
      complain(fileKey, Names.unknown("column", name, available));
    }
    return found;
  }

  private void complain(String fileKey, String message) {
    mistakes.add(new SourceException(Kind.WRONG_TABLE, fileKey, message));
  }
}
