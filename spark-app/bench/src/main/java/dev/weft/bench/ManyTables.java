package dev.weft.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** How the time of {@code check} grows with a pipeline's tables. */
record ManyTables(Race race) {
  private static final String FIVE_TABLES =
      """
      bronze.b%1$d { source = shop, table = supplier, checks.known { references = nation, using = [s_nationkey], to = [n_nationkey] } }
      silver.w%1$d {
        from = b%1$d
        joins = [{ table = nation, on = "s_nationkey = n_nationkey" }, { table = w%2$d, as = earlier, using = [s_suppkey] }]
        columns = ["b%1$d.*", "nation.n_name"]
        calculators { twice = "2 * s_acctbal", more = "twice + earlier.s_acctbal" }
      }
      silver.u%1$d.union = [w%1$d, w%2$d]
      silver.q%1$d.sql = "SELECT *, rank() OVER (PARTITION BY n_name ORDER BY more) AS place FROM w%1$d"
      gold.g%1$d { from = u%1$d, by = [n_name], kpis = [total] }
      """;

  void run() throws Exception {
    race.run("tables", List.of(), List.of(checking(200), checking(20)));
  }

  /** Has two more tables, on which all others rest. */
  private Contender checking(int tables) throws IOException {
    Processes processes = race.processes();
    StringBuilder text =
        new StringBuilder(
            """
            name = many, lake = ${BENCH_LAKE}, kpis.total = "sum(more)"
            sources.shop { url = ${BENCH_URL}, user = ${BENCH_USER}, password = ${BENCH_PASSWORD} }
            bronze { nation { source = shop, table = nation }, w0 { source = shop, table = supplier } }
            """);
    for (int group = 1; group <= tables / 5; group++) {
      text.append(FIVE_TABLES.formatted(group, group - 1));
    }
    Path file = Files.writeString(processes.scratch().resolve(tables + ".conf"), text);
    List<String> command =
        List.of(processes.home().resolve("bin/weft").toString(), "check", file.toString());
    return processes.contender(
        "check of " + tables, lake -> processes.execute(command, lake).whole());
  }
}
