package dev.weft.api;

/** Hears the events of a run, one at a time and in order. An exception here fails no run. */
@FunctionalInterface
public interface RunListener extends Plugin.Configured {
  void on(RunEvent event);
}
