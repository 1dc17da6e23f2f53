package dev.weft.files;

import java.util.List;
import org.apache.commons.lang3.StringUtils;

/**
 * One row of a sheet or of a delimited file, with no space around its cells.
 *
 * @param number from 1, as a spreadsheet program shows it
 * @param isSum whether a formula in it adds up its own column
 */
record Line(long number, List<Cell> cells, boolean isSum) {

  /**
   * One value.
   *
   * @param exact whether a spreadsheet typed it, so that it is a plain number or an ISO date
   */
  record Cell(String text, boolean exact) {
    static final Cell EMPTY = new Cell("", false);

    static Cell of(String written) {
      return new Cell(StringUtils.strip(written.strip(), " \u00a0\u202f\ufeff"), false);
    }

    boolean isEmpty() {
      return text.isEmpty();
    }
  }

  Cell at(int column) {
    return column < cells.size() ? cells.get(column) : Cell.EMPTY;
  }

  long filled() {
    return cells.stream().filter(cell -> !cell.isEmpty()).count();
  }
}
