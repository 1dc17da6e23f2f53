package dev.weft.pipeline;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * An if, else-if, else over one table.
 *
 * @param conditions one for each case but the else
 * @param unmatched what becomes of a row that matches none; nothing if there is an else
 */
public record Branch(Place place, Text from, List<Text> conditions, Optional<Unmatched> unmatched) {
  /** The values of {@code unmatched}. */
  public enum Unmatched {
    DROP,
    FAIL
  }

  /** A table that some cases fill. */
  record Outlet(Layer layer, String name, Place place, Origin.Cases origin) {}

  static List<Outlet> read(Section section) {
    section.allowOnly(List.of("from", "cases", "unmatched"));
    List<Section> cases = section.sections("cases");
    if (cases.isEmpty()) {
      section.complain(
          "cases", "names no case.\nWrite cases = [{ when = \"…\", into = silver.NAME }].");
    }
    List<Text> conditions = new ArrayList<>();
    Map<String, List<Integer>> casesOf = new LinkedHashMap<>();
    Map<String, Text> targets = new HashMap<>();
    for (int index = 0; index < cases.size(); index++) {
      Section one = cases.get(index);
      one.allowOnly(List.of("when", "into"));
      one.sql("when").ifPresent(conditions::add);
      if (!one.has("when") && index < cases.size() - 1) {
        one.complain(
            "when", "is missing, so no later case gets a row.\nAdd it, or put this case last.");
      }
      Text into = one.required("into");
      if (layerOf(into).isPresent()) {
        targets.putIfAbsent(Names.fold(into.value()), into);
        casesOf.computeIfAbsent(Names.fold(into.value()), name -> new ArrayList<>()).add(index);
      } else if (!into.value().isEmpty()) {
        one.complain(
            "into", "must name a layer and a table.\nWrite it like silver.large or gold.large.");
      }
    }
    boolean hasElse = !cases.isEmpty() && !cases.get(cases.size() - 1).has("when");
    if (hasElse && section.has("unmatched")) {
      section.complain(
          "unmatched", "has no effect, since the last case takes every row.\nRemove it.");
    }
    Branch branch =
        new Branch(
            section.place(),
            section.required("from"),
            List.copyOf(conditions),
            Optional.of(section.choice("unmatched", Unmatched.class).orElse(Unmatched.DROP))
                .filter(choice -> !hasElse));
    List<Outlet> outlets = new ArrayList<>();
    casesOf.forEach(
        (label, own) -> {
          Text into = Objects.requireNonNull(targets.get(label));
          outlets.add(
              new Outlet(
                  layerOf(into).orElseThrow(),
                  nameOf(into),
                  into.place(),
                  new Origin.Cases(branch, List.copyOf(own))));
        });
    return outlets;
  }

  private static Optional<Layer> layerOf(Text into) {
    return Stream.of(Layer.SILVER, Layer.GOLD)
        .filter(
            layer -> into.value().startsWith(layer.label() + ".") && Names.isPlain(nameOf(into)))
        .findFirst();
  }

  private static String nameOf(Text into) {
    return StringUtils.substringAfter(into.value(), ".");
  }
}
