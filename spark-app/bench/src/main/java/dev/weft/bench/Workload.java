package dev.weft.bench;

import com.typesafe.config.ConfigUtil;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.function.FailableConsumer;

/** The cases that run conf/benchmark.conf beside the hand-written job. */
final class Workload {
  static final List<String> TABLES =
      Stream.concat(
              Baseline.TABLES.stream().map(table -> "bronze/" + table),
              Stream.of(
                  "silver/wide", "gold/nation_month", "gold/supplier_late", "gold/brand_year"))
          .toList();

  private final Race race;
  private final Processes processes;
  private final Path pipeline;
  private final Contender weft;

  private final Optional<Peers> peers;

  Workload(Race race, Optional<Peers> peers) {
    this.race = race;
    this.peers = peers;
    processes = race.processes();
    pipeline = processes.workload();
    weft = processes.contender("Weft", lake -> processes.weft(pipeline, lake).whole());
  }

  static Contender baseline(Processes processes) {
    return processes
        .contender("baseline", lake -> processes.java(Baseline.class, lake, lake).whole())
        .without("");
  }

  void extract() throws Exception {
    List<Contender> contenders =
        new ArrayList<>(
            List.of(
                processes
                    .contender(
                        "baseline",
                        lake -> processes.java(WarmExtract.class, lake, "baseline", lake).printed())
                    .without(""),
                processes
                    .contender(
                        "Weft",
                        lake ->
                            processes
                                .javaAsWeft(WarmExtract.class, lake, "weft", pipeline.toString())
                                .printed())
                    .without("")));
    peers.map(Peers::atExtract).ifPresent(contenders::addAll);
    race.run("extract", List.of("bronze/lineitem"), contenders);
  }

  /**
   * Each round goes through the cases on one lake. The baseline and the peers do the same work in
   * all, so they run once, last.
   */
  void runs(List<Bench.Case> cases) throws Exception {
    List<Contender> contenders = new ArrayList<>(List.of(baseline(processes)));
    if (cases.contains(Bench.Case.LOAD)) {
      contenders.add(after("load", Replay.Pass.SEND, lake -> {}).without(""));
    } else {
      weft.run();
    }
    if (cases.contains(Bench.Case.IDLE)) {
      contenders.add(after("idle", Replay.Pass.COUNT, lake -> {}));
    }
    if (cases.contains(Bench.Case.RECENT)) {
      contenders.add(after("recent", Replay.Pass.COUNT, lake -> SourceChange.recent()));
      // Java is still compiling during the third run, and has settled by the tenth.
      contenders.add(new Contender("recent, third run", weft.lake(), lake -> warm(lake, 3)));
      contenders.add(new Contender("recent, tenth run", weft.lake(), lake -> warm(lake, 10)));
    }
    if (cases.contains(Bench.Case.SCATTERED)) {
      contenders.add(scatteredWithDeletionVectors());
      contenders.add(after("scattered", Replay.Pass.COUNT, lake -> {}));
    }
    if (cases.contains(Bench.Case.LOAD)) {
      peers.map(Peers::atLoad).ifPresent(contenders::addAll);
    }
    race.run("runs", TABLES, contenders);
  }

  private Contender after(
      String name, Replay.Pass pass, FailableConsumer<String, Exception> preparation) {
    return new Contender(
        name,
        weft.lake(),
        lake -> {
          preparation.accept(lake);
          return processes.weftOverFloor(pipeline, lake, pass);
        });
  }

  private Contender.Result warm(String lake, int rounds) throws IOException, InterruptedException {
    Instant start = Instant.now();
    return processes
        .javaAsWeft(WarmRun.class, lake, pipeline.toString(), String.valueOf(rounds))
        .printed()
        .over(
            processes.replay(pipeline, lake, start, Replay.Pass.COUNT, rounds).printed().seconds());
  }

  /** Works on a copy of the lake, which leaves the same change for a run without them. */
  private Contender scatteredWithDeletionVectors() throws IOException {
    Path marking =
        Files.writeString(
            processes.scratch().resolve("marking.conf"),
            "include %s\nbronze.lineitem.deletion-vectors = true\nsilver.wide.deletion-vectors = true"
                .formatted(ConfigUtil.quoteString(pipeline.toString())));
    return processes
        .contender(
            "scattered-deletion-vectors",
            lake -> {
              FileUtils.copyDirectory(new File(weft.lake()), new File(lake));
              processes.weft(marking, lake);
              SourceChange.scattered();
              return processes.weftOverFloor(marking, lake, Replay.Pass.COUNT);
            })
        .without("");
  }
}
