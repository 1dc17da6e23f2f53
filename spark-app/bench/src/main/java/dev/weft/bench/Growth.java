package dev.weft.bench;

import java.util.List;
import java.util.Locale;

/**
 * The first run, and a change of a fixed size, on a source and on one ten times as large. It fills
 * the source anew.
 */
record Growth(Race race) {
  private static final double SMALL = 0.3;
  private static final double LARGE = 3;
  private static final int ORDERS_CHANGED_AT_SCALE_1 = 1_500;

  void run() throws Exception {
    List<Double> small = at(SMALL * race.scale());
    List<Double> large = at(LARGE * race.scale());
    System.out.printf(
        Locale.ROOT,
        "growth (ten times the rows, in 2 GiB)%n  load %.2f times as long%n  recent %.2f times as"
            + " long%n",
        large.get(1) / small.get(1),
        large.get(2) / small.get(2));
  }

  private List<Double> at(double scale) throws Exception {
    SourceData.load(scale);
    Processes processes = race.processes();
    Processes small = processes.withHeap("2g");
    Contender weft =
        processes.contender("growth", lake -> small.weft(processes.workload(), lake).whole());
    Contender load = new Contender("load", weft.lake(), weft.work()).without("");
    Contender recent =
        new Contender(
            "recent",
            weft.lake(),
            lake -> {
              SourceChange.recent(Math.round(ORDERS_CHANGED_AT_SCALE_1 * race.scale()));
              SourceData.bringIntoCache();
              return small.weftOverFloor(processes.workload(), lake, Replay.Pass.COUNT);
            });
    return new Race(processes, scale, race.runs())
        .run("growth", Workload.TABLES, List.of(Workload.baseline(processes), load, recent));
  }
}
