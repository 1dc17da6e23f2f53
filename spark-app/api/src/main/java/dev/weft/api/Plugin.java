package dev.weft.api;

import java.util.List;

/**
 * What all plugins have. Weft finds them as {@link java.util.ServiceLoader} does: name the class in
 * {@code META-INF/services/} under its kind, such as {@code dev.weft.api.Calculator}, and put the
 * jar in {@code plugins/}.
 */
public interface Plugin {
  /** The level of this API. A jar whose manifest has a higher {@code Weft-Api} is refused. */
  int API_LEVEL = 1;

  /** The name by which a pipeline file knows it. */
  default String name() {
    return getClass().getSimpleName();
  }

  /** One line for {@code weft plugins}. */
  default String description() {
    return "";
  }

  /** What a pipeline file may set. Weft refuses anything else before the plugin sees it. */
  default List<Setting> settings() {
    return List.of();
  }

  /** A plugin that has one set of settings for a whole pipeline, under {@code plugins.NAME}. */
  interface Configured extends Plugin {
    /** Called once, before any other use. Throw {@link IllegalArgumentException} to refuse. */
    default void configure(Settings settings) {}
  }
}
