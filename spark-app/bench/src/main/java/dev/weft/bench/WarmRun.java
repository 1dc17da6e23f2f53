package dev.weft.bench;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;

/**
 * Follows recent changes several times in one process, and prints the seconds that the last time
 * took. Usage: PIPELINE ROUNDS.
 */
public final class WarmRun {
  private WarmRun() {}

  public static void main(String[] arguments) throws SQLException {
    double seconds = 0;
    for (int round = 0; round < Integer.parseInt(arguments[1]); round++) {
      SourceChange.recent();
      long start = System.nanoTime();
      WarmExtract.weft(Path.of(arguments[0]), List.of());
      seconds = (System.nanoTime() - start) / 1e9;
    }
    System.out.println(seconds);
    System.exit(0);
  }
}
