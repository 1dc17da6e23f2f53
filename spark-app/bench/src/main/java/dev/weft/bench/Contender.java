package dev.weft.bench;

import java.io.File;
import java.util.Locale;
import org.apache.commons.io.FileUtils;

/** One way of doing a case's work, into a lake of its own. */
record Contender(String name, String lake, Work work) {
  /** The seconds of one run, and what else is to be said of it. */
  record Result(double seconds, String remark) {
    static Result of(double seconds) {
      return new Result(seconds, "");
    }

    Result over(double floor) {
      return new Result(seconds, String.format(Locale.ROOT, "floor %.1f s  %s", floor, remark));
    }
  }

  /** Takes the lake. */
  interface Work {
    Result run(String lake) throws Exception;
  }

  Result run() throws Exception {
    return work.run(lake);
  }

  /** Each run begins without this part of the lake; "" is all of it. */
  Contender without(String part) {
    return new Contender(
        name,
        lake,
        place -> {
          FileUtils.deleteDirectory(new File(place, part));
          return work.run(place);
        });
  }
}
