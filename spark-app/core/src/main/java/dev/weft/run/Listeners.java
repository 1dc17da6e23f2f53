package dev.weft.run;

import dev.weft.api.RunEvent;
import dev.weft.api.RunListener;
import dev.weft.pipeline.Secrets;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.slf4j.LoggerFactory;

/** Tells several listeners each event, one event at a time. */
final class Listeners implements RunListener {
  private final List<RunListener> listeners;
  private final Secrets secrets;
  private final Set<String> running = new HashSet<>();

  Listeners(List<RunListener> listeners, Secrets secrets) {
    this.secrets = secrets;
    this.listeners = listeners;
  }

  @Override
  public synchronized void on(RunEvent event) {
    if (event instanceof RunEvent.TableStarted started) {
      running.add(started.table());
    } else if (event instanceof RunEvent.TableSucceeded succeeded) {
      running.remove(succeeded.outcome().label());
    } else if (event instanceof RunEvent.TableFailed failed) {
      running.remove(failed.outcome().label());
    } else if (event instanceof RunEvent.TableProgressed progress
        && !running.contains(progress.table())) {
      // Spark reports on a thread of its own, which can lag behind the table's.
      return;
    }
    for (RunListener listener : listeners) {
      try {
        listener.on(event);
      } catch (Exception | LinkageError | AssertionError e) {
        LoggerFactory.getLogger(Listeners.class)
            .error(
                "The listener {} failed: {}",
                listener.name(),
                secrets.maskEverywhere(ExceptionUtils.getStackTrace(e)));
      }
    }
  }
}
