package dev.weft.pipeline;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The definition of one table of the lake. */
public sealed interface Table
    permits BronzeTable, DerivedTable, QueryTable, TransformTable, QuarantineTable {
  Header header();

  /** The tables that this one is made from, as the file names them. */
  List<Text> madeOf();

  /** Those, and the tables that its checks refer to. */
  default List<Text> inputs() {
    return Stream.concat(
            madeOf().stream(), header().checks().stream().flatMap(check -> check.input().stream()))
        .toList();
  }

  /** All of the definition that decides the rows, as text. */
  String meaning();

  default String name() {
    return header().name();
  }

  default Layer layer() {
    return header().layer();
  }

  /** Whether its rows come from a broker, and so cannot be read again. */
  default boolean isOfMessages() {
    return this instanceof BronzeTable copy && copy.messages().isPresent();
  }

  default Place place() {
    return header().places().section();
  }

  /** The table as {@code layer.name}. */
  default String label() {
    return layer().label() + "." + name();
  }

  /** What every table has. */
  record Header(
      String name,
      Layer layer,
      Places places,
      Optional<String> description,
      boolean deletionVectors,
      Optional<TimeLimit> timeout,
      Optional<Duration> freshness,
      List<Check> checks,
      Optional<Period> snapshot,
      Map<String, Text> descriptions,
      Optional<Publication> publication) {
    Header withoutDescriptions() {
      return new Header(
          name,
          layer,
          places,
          description,
          deletionVectors,
          timeout,
          freshness,
          checks,
          snapshot,
          Map.of(),
          publication);
    }

    /** For a table with no key of its own in the file. */
    public static Header plain(
        String name, Layer layer, Places places, Optional<String> description) {
      return new Header(
          name,
          layer,
          places,
          description,
          false,
          Optional.empty(),
          Optional.empty(),
          List.of(),
          Optional.empty(),
          Map.of(),
          Optional.empty());
    }
  }
}
