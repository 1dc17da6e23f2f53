package dev.weft.plan;

import dev.weft.transform.StackedDerivation;
import java.util.List;
import java.util.Optional;

/** What a union or a branch puts in the place of {@code from}. */
interface Stack {
  /** The name by which expressions know its rows. */
  String alias();

  Shape shape();

  /** Only if there was no mistake. */
  List<StackedDerivation.Part> parts(List<String> columns);

  /** What decides the rows in these columns, besides the definition. */
  String meaning(List<String> columns);

  /** The stored columns that one of its own is a copy of. */
  List<Lineage.Node> sourcesOf(String column);

  /** The stored columns that decide which rows it has. */
  List<Lineage.Node> deciders();

  default Optional<ResolvedTable.Unmatched> unmatched() {
    return Optional.empty();
  }
}
