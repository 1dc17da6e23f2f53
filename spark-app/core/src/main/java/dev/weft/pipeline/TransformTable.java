package dev.weft.pipeline;

import java.util.List;

/** A silver or gold table that a plugin makes of another. */
public record TransformTable(Table.Header header, Text from, PluginUse transform, List<Text> key)
    implements Table {

  @Override
  public List<Text> madeOf() {
    return List.of(from);
  }

  @Override
  public String meaning() {
    return List.of(from, transform.type(), key).toString();
  }
}
