package dev.weft.plan;

import java.util.List;
import java.util.Map;

/**
 * The columns of its inputs that a derived table uses.
 *
 * @param columns for each of its own, those that its values are computed from
 * @param deciders those by which rows are joined, filtered, picked or grouped
 */
public record ColumnSources(Map<String, List<Lineage.Node>> columns, List<Lineage.Node> deciders) {}
