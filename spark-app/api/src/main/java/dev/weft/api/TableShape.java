package dev.weft.api;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.StructType;

/**
 * The columns and key of a table, as they are named in the lake.
 *
 * @param key the columns that identify a row; empty if there are none
 * @param keyEnforced whether the source guarantees that no two rows share a key; if not, Weft
 *     checks it before each commit
 * @param sourceNames by its name in the lake, what the source calls a column, if that may differ
 */
public record TableShape(
    StructType schema, List<String> key, boolean keyEnforced, Map<String, String> sourceNames) {
  /** For columns under the source's own names, as a plugin gives them. */
  public TableShape(StructType schema, List<String> key, boolean keyEnforced) {
    this(schema, key, keyEnforced, Map.of());
  }
}
