package dev.weft.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.pipeline.Names;
import java.io.IOException;

/** A database server with a log, for one test that restarts it. */
public final class OwnServer implements AutoCloseable {
  private static final String SCRIPT =
      """
      set -euo pipefail
      source bin/common.sh
      source bin/servers.sh
      if [[ $1 == postgres ]]; then
        start_postgres -c wal_level=logical
        echo "jdbc:postgresql://127.0.0.1:$WEFT_TEST_POSTGRES_PORT/postgres $server_password"
      else
        start_mariadb --log-bin=log --binlog-format=ROW --innodb-flush-log-at-trx-commit=2
        echo "jdbc:mariadb://127.0.0.1:$WEFT_TEST_MARIADB_PORT/weft $server_password"
      fi
      while read -r how; do
        "restart_$1" "$how" >&2
        echo restarted
      done
      """;

  private final Process shell;
  private final Database database;

  public OwnServer(Database.Engine engine) throws IOException {
    Environment.require("WEFT_TEST_" + engine + "_PORT");
    shell =
        new ProcessBuilder("bash", "-c", SCRIPT, "bash", Names.fold(engine.name()))
            .directory(Environment.PROJECT.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    String[] login = shell.inputReader().readLine().split(" ");
    database = new Database(login[0], "weft", login[1]);
  }

  public Database database() {
    return database;
  }

  public void restart(boolean crash) throws IOException {
    shell.outputWriter().append(crash ? "crash\n" : "stop\n").flush();
    assertThat(shell.inputReader().readLine()).isEqualTo("restarted");
  }

  @Override
  public void close() throws IOException {
    shell.outputWriter().close();
    shell.onExit().join();
  }
}
