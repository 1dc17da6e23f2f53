package dev.weft.pipeline;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The rows that the checks of the table {@code of} hold back. The two are written together. */
public record QuarantineTable(Table.Header header, Text of) implements Table {

  public static String nameFor(Table table) {
    return table.name() + "_quarantine";
  }

  static Optional<QuarantineTable> of(Table table) {
    return table.header().checks().stream()
        .filter(check -> check.onFail() == Check.Action.QUARANTINE)
        .findFirst()
        .map(
            check ->
                new QuarantineTable(
                    Table.Header.plain(
                        nameFor(table),
                        table.layer(),
                        new Places(check.place(), Map.of()),
                        Optional.of("The rows that fail a check of " + table.label() + ".")),
                    new Text(table.name(), check.place())));
  }

  @Override
  public List<Text> madeOf() {
    return List.of(of);
  }

  @Override
  public String meaning() {
    return of.value();
  }
}
