package dev.weft.bench;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;

/**
 * Follows recent changes twice to warm up, then a third time, and prints the seconds that this
 * took. Usage: PIPELINE.
 */
public final class WarmRun {
  static final int ROUNDS = 3;

  private WarmRun() {}

  public static void main(String[] arguments) throws SQLException {
    double seconds = 0;
    for (int round = 0; round < ROUNDS; round++) {
      SourceChange.recent();
      long start = System.nanoTime();
      WarmExtract.weft(Path.of(arguments[0]), List.of());
      seconds = (System.nanoTime() - start) / 1e9;
    }
    System.out.println(seconds);
    System.exit(0);
  }
}
