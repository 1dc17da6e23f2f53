package dev.weft.pipeline;

import java.util.List;

/** Where the rows come from that set a derived table's grain. */
public sealed interface Origin {
  List<Text> tables();

  /** All that decides the rows, as text. */
  String meaning();

  /** The rows of one table. */
  record From(Text table) implements Origin {
    @Override
    public List<Text> tables() {
      return List.of(table);
    }

    @Override
    public String meaning() {
      return table.value();
    }
  }

  /** The rows of several tables. */
  record Union(List<Text> tables, Alignment align) implements Origin {
    @Override
    public String meaning() {
      return List.of(tables, align).toString();
    }
  }

  /** How a union pairs its inputs' columns. */
  enum Alignment {
    NAME,
    POSITION
  }

  /** The rows whose first matching case is one of these, counted from 0. */
  record Cases(Branch branch, List<Integer> cases) implements Origin {
    @Override
    public List<Text> tables() {
      return List.of(branch.from());
    }

    @Override
    public String meaning() {
      return List.of(
              branch.place().subject(),
              branch.from(),
              branch.conditions(),
              branch.unmatched(),
              cases)
          .toString();
    }
  }
}
