package dev.weft.pipeline;

import java.util.List;
import java.util.Optional;

/**
 * Which tables are registered in Spark's catalog.
 *
 * @param prefix goes before each layer's name, to make that of its database
 */
public record CatalogEntries(String prefix, List<Layer> layers, Place place) {
  public static final String KEY = "catalog";

  static Optional<CatalogEntries> read(Section root) {
    List<Layer> all = List.of(Layer.values());
    if (!root.holdsSection(KEY)) {
      return root.flag(KEY)
          .filter(on -> on)
          .map(on -> new CatalogEntries("", all, root.placeOf(KEY)));
    }
    Section section = root.section(KEY);
    section.allowOnly(List.of("prefix", "layers"));
    String prefix = section.text("prefix").map(Text::value).orElse("");
    if (!prefix.matches("\\w*")) {
      section.complain("prefix", "cannot begin a database's name.\nUse a to z, digits and _.");
    }
    List<String> labels = all.stream().map(Layer::label).toList();
    List<String> chosen =
        section.has("layers") ? Text.values(section.requiredTexts("layers")) : labels;
    chosen.stream()
        .filter(name -> !labels.contains(name))
        .forEach(name -> section.complain("layers", Names.unknown("layer", name, labels)));
    return Optional.of(
        new CatalogEntries(
            prefix,
            all.stream().filter(layer -> chosen.contains(layer.label())).toList(),
            section.place()));
  }
}
