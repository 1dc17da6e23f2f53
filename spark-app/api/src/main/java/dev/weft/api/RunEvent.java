package dev.weft.api;

import java.util.List;

/**
 * All that can be known of a run from outside.
 *
 * <p>The run, and each table that starts, is heard three times: started; succeeded or failed; and
 * finished. A table that never starts is only heard to finish. Later releases may add events, so a
 * listener ignores those that it does not know.
 */
public sealed interface RunEvent {
  /** Another run, which {@code holder} describes, holds the pipeline, and this one waits for it. */
  record RunWaiting(String pipeline, String holder) implements RunEvent {}

  /** Before any table. {@code tables} are {@code layer.name}, inputs first. */
  record RunStarted(String runId, String pipeline, List<String> tables) implements RunEvent {}

  /** Every table that was asked for is up to date. */
  record RunSucceeded(RunOutcome outcome) implements RunEvent {}

  /** A table failed, or the run was cancelled. */
  record RunFailed(RunOutcome outcome) implements RunEvent {}

  /** The last event, however the run ended. */
  record RunFinished(RunOutcome outcome) implements RunEvent {}

  /** Before any work on a table, which is given as {@code layer.name}. */
  record TableStarted(String table) implements RunEvent {}

  /** A Spark task of the table ended. The total grows as the table starts more jobs. */
  record TableProgressed(String table, int tasksDone, int tasks) implements RunEvent {}

  /** The table is up to date. */
  record TableSucceeded(TableOutcome outcome) implements RunEvent {}

  /** The table keeps its previous version. */
  record TableFailed(TableOutcome outcome) implements RunEvent {}

  /** Before a script runs, which is given as {@code scripts.name}. */
  record ScriptStarted(String script) implements RunEvent {}

  /** A line of a script's output, without secrets. Of very many, only some are told. */
  record ScriptPrinted(String script, String line) implements RunEvent {}

  /** The last event of a script, however it ended. */
  record ScriptFinished(ScriptOutcome outcome) implements RunEvent {}

  /** A table's copy in a database, or the catalog, was brought up to date, or could not be. */
  record Published(PublishOutcome outcome) implements RunEvent {}

  /** The last event of a table, however it ended. */
  record TableFinished(TableOutcome outcome) implements RunEvent {}
}
