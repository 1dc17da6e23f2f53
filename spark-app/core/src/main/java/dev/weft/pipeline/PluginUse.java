package dev.weft.pipeline;

import java.util.List;

/** A source or a table that names its plugin as {@code type}. */
public record PluginUse(Text type, Given settings) {
  static PluginUse read(Section section) {
    return new PluginUse(section.required("type"), section.givenBeside(List.of("type")));
  }
}
