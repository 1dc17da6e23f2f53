package dev.weft.pipeline;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the {@code bronze}, {@code silver}, {@code gold} and {@code branches} sections. */
final class TableReader {
  static final List<String> COMMON_KEYS =
      List.of(
          "checks",
          "timeout",
          "freshness",
          "description",
          "descriptions",
          "deletion-vectors",
          "publish");
  private static final List<String> DERIVED_KEYS =
      List.of("joins", "join-type", "columns", "calculators", "where", "by", "kpis");
  private static final List<String> ORIGINS = List.of("from", "union", "sql");
  private static final List<String> QUERY_KEYS = List.of("key", "refresh-by");
  private static final List<String> JOIN_KEYS =
      List.of("table", "as", "on", "using", "type", "pick", "many", "salt");
  private static final int MOST_SALTS = 1_000;
  private static final int MOST_TABLES = 1_000;

  private final Map<String, Table> tables = new LinkedHashMap<>();
  private final Problems problems;

  private TableReader(Problems problems) {
    this.problems = problems;
  }

  /** Gives the tables by their folded names. */
  static Map<String, Table> readAll(Section root, Map<String, Source> sources, Problems problems) {
    TableReader reader = new TableReader(problems);
    Section branches = root.section("branches");
    List<Branch.Outlet> outlets =
        branches.keys().stream()
            .flatMap(name -> Branch.read(branches.section(name)).stream())
            .toList();
    for (Layer layer : Layer.values()) {
      reader.readLayer(
          layer,
          root.section(layer.label()),
          outlets.stream().filter(outlet -> outlet.layer() == layer).toList(),
          sources);
    }
    Messages.requireOwnQueues(reader.tables.values(), sources, problems);
    if (reader.tables.isEmpty()) {
      problems.add(
          root.place(),
          "defines no table.\nAdd one, such as bronze.orders { source = erp, table = orders }.");
    }
    return Collections.unmodifiableMap(reader.tables);
  }

  private void readLayer(
      Layer layer, Section parent, List<Branch.Outlet> outlets, Map<String, Source> sources) {
    Set<String> filled = outlets.stream().map(Branch.Outlet::name).collect(Collectors.toSet());
    for (String name : parent.keys()) {
      PipelineReader.requirePlainName(parent, name);
      if (!filled.contains(name)) {
        Section section = parent.section(name);
        Table.Header header = header(name, layer, section, section.places(), sources);
        add(
            layer == Layer.BRONZE
                ? BronzeReader.read(header, section, sources)
                : derived(header, section));
      }
    }
    for (Branch.Outlet outlet : outlets) {
      Section section = parent.section(outlet.name());
      allowKeys(section);
      section.allowOnlyBeside("sql", QUERY_KEYS);
      section.allowOnlyBeside("from", List.of("transform"));
      section.allowOnlyBeside("union", List.of("align"));
      for (String key : ORIGINS.stream().filter(section::has).toList()) {
        section.complain(
            key,
            "cannot be given, since %s fills this table.\nRemove it, or rename the table."
                .formatted(outlet.origin().branch().place().subject()));
      }
      Places places =
          parent.has(outlet.name())
              ? section.places()
              : new Places(outlet.place().about(section.place().subject()), Map.of());
      add(
          derived(
              header(outlet.name(), layer, section, places, sources), outlet.origin(), section));
    }
  }

  private void add(Table table) {
    if (tables.size() == MOST_TABLES) {
      throw new Mistake(
          table.place(),
          "is one table too many: a pipeline may have 1,000.\nDivide it into several pipelines.");
    }
    Table earlier = tables.putIfAbsent(Names.fold(table.name()), table);
    if (earlier instanceof QuarantineTable
        || (earlier != null && table instanceof QuarantineTable)) {
      problems.add(
          table.place(),
          "\"%s\" is the name of a quarantine, and of another table.\nRename that table."
              .formatted(table.name()));
    } else if (earlier != null) {
      problems.add(
          table.place(),
          "%s has this name too.\nRename one: names are unique across layers."
              .formatted(earlier.label()));
    } else {
      QuarantineTable.of(table).ifPresent(this::add);
    }
  }

  private static Table.Header header(
      String name, Layer layer, Section section, Places places, Map<String, Source> sources) {
    Section checks = section.section("checks");
    return new Table.Header(
        name,
        layer,
        places,
        section.text("description").map(Text::value),
        section.flag("deletion-vectors").orElse(false),
        section.timeLimit("timeout"),
        section.timeLimit("freshness").map(TimeLimit::duration),
        checks.keys().stream().flatMap(check -> Check.read(checks, check).stream()).toList(),
        layer == Layer.BRONZE ? Optional.empty() : section.choice("snapshot", Period.class),
        section.freeKeys("descriptions"),
        Publication.read(section, name, sources));
  }

  private static void allowKeys(Section section) {
    section.allowOnly(
        Stream.of(
                ORIGINS,
                DERIVED_KEYS,
                QUERY_KEYS,
                List.of("align", "snapshot", "transform"),
                COMMON_KEYS)
            .flatMap(List::stream)
            .toList());
  }

  private static Table derived(Table.Header header, Section section) {
    allowKeys(section);
    section.requireOneOf(ORIGINS);
    section.allowOnlyBeside("sql", section.has("transform") ? List.of("refresh-by") : QUERY_KEYS);
    section.allowOnlyBeside("from", List.of("transform"));
    section.allowOnlyBeside("union", List.of("align"));
    Text missing = new Text("", section.place());
    if (section.has("transform")) {
      DERIVED_KEYS.forEach(key -> section.forbidBoth("transform", key));
      return new TransformTable(
          header,
          section.filled("from").orElse(missing),
          PluginUse.read(section.section("transform")),
          section.texts("key"));
    } else if (section.has("sql")) {
      DERIVED_KEYS.forEach(key -> section.forbidBoth("sql", key));
      return new QueryTable(
          header,
          section.sql("sql").orElse(missing),
          section.texts("key"),
          section.texts("refresh-by"),
          List.of());
    }
    return derived(
        header,
        section.has("union")
            ? new Origin.Union(
                section.requiredTexts("union"),
                section.choice("align", Origin.Alignment.class).orElse(Origin.Alignment.NAME))
            : new Origin.From(section.filled("from").orElse(missing)),
        section);
  }

  private static DerivedTable derived(Table.Header header, Origin origin, Section section) {
    Join.Type usualType = section.choice("join-type", Join.Type.class).orElse(Join.Type.LEFT);
    Section calculatorSection = section.section("calculators");
    Map<String, Text> calculators = new LinkedHashMap<>();
    for (String name : calculatorSection.keys()) {
      calculators.put(
          name, calculatorSection.sql(name).orElse(new Text("", calculatorSection.placeOf(name))));
    }
    return new DerivedTable(
        header,
        origin,
        section.sections("joins").stream().map(join -> join(join, usualType)).toList(),
        section.sqlItems("columns"),
        Collections.unmodifiableMap(calculators),
        section.sql("where"),
        section.sqlItems("by"),
        section.texts("kpis"));
  }

  private static Join join(Section section, Join.Type usualType) {
    section.allowOnly(JOIN_KEYS);
    section.requireOneOf("on", "using");
    List<Text> using = section.texts("using");
    if (section.has("using") && using.isEmpty()) {
      section.complain("using", "names no column.\nList the columns that both tables have.");
    }
    boolean many = section.flag("many").orElse(false);
    if (many) {
      section.forbidBoth("many", "pick");
    }
    Text table = new Text(section.required("table").value(), section.place());
    Optional<String> alias = section.filled("as").map(Text::value);
    if (alias.isPresent() && !Names.isPlain(alias.get())) {
      section.complain("as", "this alias cannot be used.\nUse letters, digits and _.");
    }
    return new Join(
        table,
        alias.orElse(table.value()),
        section.choice("type", Join.Type.class).orElse(usualType),
        section.sql("on"),
        using,
        section.sql("pick"),
        many,
        salts(section));
  }

  private static OptionalInt salts(Section join) {
    String value = join.text("salt").map(text -> Names.fold(text.value())).orElse("auto");
    if (List.of("false", "no", "off").contains(value)) {
      return OptionalInt.of(1);
    } else if (value.matches("\\d{1,4}") && Integer.parseInt(value) <= MOST_SALTS) {
      return OptionalInt.of(Math.max(1, Integer.parseInt(value)));
    } else if (!List.of("auto", "true", "yes", "on").contains(value)) {
      join.complain(
          "salt", "must be auto, false, or a number of salts up to %d.".formatted(MOST_SALTS));
    }
    return OptionalInt.empty();
  }
}
