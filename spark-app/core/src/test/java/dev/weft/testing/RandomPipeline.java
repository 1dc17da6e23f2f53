package dev.weft.testing;

import static java.util.stream.Collectors.joining;

import com.typesafe.config.ConfigUtil;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A seeded pipeline over three small tables, written twice: as Weft's file, and as plain SQL for a
 * database. It also changes the tables, with NULLs in join keys and groups.
 *
 * <p>Spark's cost is per query, not per row. So the tables can hold many independent histories,
 * told apart by a column {@code w} that is part of every key, join and group.
 */
public final class RandomPipeline {
  private static final List<String> COLUMNS = List.of("id", "a", "b", "v");

  private static final int IDS = 12;

  private final Random random;
  private final int histories;
  private final List<Known> tables = new ArrayList<>();
  private final Map<String, String> queries = new LinkedHashMap<>();
  private final StringBuilder file = new StringBuilder();
  private final Set<String> quarantined = new HashSet<>();

  /**
   * {@code unique} is a column that identifies a row; it is NULL in one group of a grouped table.
   */
  public record Known(String name, List<String> columns, Optional<String> unique) {}

  private record Aliased(String alias, Known table) {}

  public RandomPipeline(long seed, int histories) {
    this.histories = histories;
    // Neighbouring seeds would otherwise begin with the same draws.
    random = new Random(new Random(seed).nextLong());
    for (int index = 0; index < 3; index++) {
      tables.add(
          new Known(
              "t" + index, COLUMNS, random.nextInt(4) > 0 ? Optional.of("id") : Optional.empty()));
    }
    for (int index = 0; index < 3; index++) {
      if (random.nextInt(7) == 0) {
        rank("d" + index);
      } else {
        derive("d" + index);
      }
      if (random.nextInt(3) == 0) {
        quarantine(tables.get(tables.size() - 1));
      }
    }
  }

  public List<Known> sources() {
    return tables.subList(0, 3);
  }

  public List<Known> derived() {
    return tables.subList(3, tables.size());
  }

  public String file() {
    return file.toString();
  }

  public List<String> columnsOf(Known table) {
    return perHistory("w", table.columns());
  }

  /** What is compared of a table: its columns, and a quarantine's reasons. */
  public List<String> comparedOf(Known table) {
    return quarantined.contains(table.name())
        ? Stream.concat(columnsOf(table).stream(), Stream.of("_weft_reason")).toList()
        : columnsOf(table);
  }

  public List<String> keyOf(Known table) {
    return table.unique().map(column -> perHistory("w", List.of(column))).orElse(List.of());
  }

  /** Makes the source tables, and each derived one as a view. */
  public void create(Database database) {
    List<String> commands = new ArrayList<>();
    for (Known table : sources()) {
      commands.add(
          "CREATE TABLE %s (%s INT%s)"
              .formatted(
                  table.name(),
                  String.join(" INT, ", columnsOf(table)),
                  table.unique().isPresent()
                      ? ", PRIMARY KEY (" + String.join(", ", keyOf(table)) + ")"
                      : ""));
      for (int history = 0; history < histories; history++) {
        for (int id = 0; id < 8; id++) {
          commands.add(insertion(table, history, id));
        }
      }
      commands.add("ANALYZE " + table.name());
    }
    queries.forEach(
        (name, query) -> commands.add("CREATE MATERIALIZED VIEW " + name + " AS " + query));
    commands.add("ALTER DATABASE " + database.name() + " SET jit = off");
    database.execute(commands.toArray(String[]::new));
  }

  /** Takes each history one step further. */
  public void change(Database database) {
    List<String> commands = new ArrayList<>();
    for (int history = 0; history < histories; history++) {
      for (int left = 1 + random.nextInt(4); left > 0; left--) {
        commands.add(change(any(sources()), history, random.nextInt(IDS)));
      }
    }
    queries.keySet().forEach(name -> commands.add("REFRESH MATERIALIZED VIEW " + name));
    database.execute(commands.toArray(String[]::new));
  }

  private String change(Known table, int history, int id) {
    return switch (random.nextInt(6)) {
      case 0 -> insertion(table, history, id);
      case 1 -> deletion(table, history, id);
      case 2 ->
          "UPDATE %1$s SET id = %2$d WHERE %4$s AND id = %3$d AND NOT EXISTS (SELECT 1 FROM %1$s WHERE %4$s AND id = %2$d)"
              .formatted(table.name(), id, random.nextInt(IDS), within(history));
      default ->
          "UPDATE %s SET %s = %s WHERE %s AND id IN (%d, %d)"
              .formatted(
                  table.name(),
                  any(COLUMNS.subList(1, 4)),
                  value(),
                  within(history),
                  id,
                  random.nextInt(IDS));
    };
  }

  private String insertion(Known table, int history, int id) {
    List<String> values =
        perHistory(String.valueOf(history), List.of(String.valueOf(id), value(), value(), value()));
    String insert = "INSERT INTO %s VALUES (%s)".formatted(table.name(), String.join(", ", values));
    if (table.unique().isPresent()) {
      return deletion(table, history, id) + "; " + insert;
    }
    return random.nextInt(3) == 0 ? insert + "; " + insert : insert;
  }

  private String deletion(Known table, int history, int id) {
    return "DELETE FROM %s WHERE %s AND id = %d".formatted(table.name(), within(history), id);
  }

  private String within(int history) {
    return histories == 1 ? "true" : "w = " + history;
  }

  /** The items, after one that tells the histories apart if there are several. */
  private List<String> perHistory(String first, List<String> items) {
    return histories == 1 ? items : Stream.concat(Stream.of(first), items.stream()).toList();
  }

  private static String historyItem(List<Aliased> inputs) {
    return inputs.get(0).alias() + ".w AS w";
  }

  private String value() {
    return random.nextInt(5) == 0 ? "NULL" : String.valueOf(random.nextInt(6));
  }

  private void derive(String name) {
    List<Aliased> inputs = new ArrayList<>();
    Known from = random.nextBoolean() ? tables.get(tables.size() - 1) : any(tables);
    StringBuilder sql = new StringBuilder(" FROM ");
    switch (random.nextInt(5)) {
      case 0 -> sql.append(union(name, from, inputs));
      case 1 -> sql.append(branch(name, from, inputs));
      default -> {
        inputs.add(new Aliased(from.name(), from));
        sql.append(from.name());
        file.append("silver.%s.from = %s\n".formatted(name, from.name()));
      }
    }
    file.append(
        "silver.%s {\n deletion-vectors = %s\n joins = [\n".formatted(name, random.nextBoolean()));
    for (int left = random.nextInt(4); left > 0; left--) {
      sql.append(join(inputs));
    }
    String calculated = "coalesce(%s, 0) + %s".formatted(column(inputs), column(inputs));
    file.append(" ]\n calculators.c = \"%s\"\n".formatted(calculated));
    if (random.nextInt(3) == 0) {
      String condition = "%s > 1 OR %s IS NULL".formatted(column(inputs), column(inputs));
      file.append(" where = \"%s\"\n".formatted(condition));
      sql.append(" WHERE ").append(condition);
    }
    if (random.nextInt(5) < 2) {
      group(name, inputs, calculated, sql.toString());
    } else {
      String items =
          String.join(
              ", ",
              perHistory(
                  historyItem(inputs),
                  List.of(column(inputs) + " AS x", column(inputs) + " AS y")));
      file.append(" columns = [\"%s\"]\n}\n".formatted(items.replace(", ", "\", \"")));
      queries.put(name, "SELECT %s, %s AS c%s".formatted(items, calculated, sql));
      tables.add(new Known(name, List.of("x", "y", "c"), Optional.empty()));
    }
  }

  private String union(String name, Known first, List<Aliased> inputs) {
    List<Known> parts =
        List.of(first, any(tables.stream().filter(other -> !other.equals(first)).toList()));
    Known all =
        new Known(
            name,
            parts.stream().flatMap(part -> part.columns().stream()).distinct().toList(),
            Optional.empty());
    inputs.add(new Aliased(name, all));
    file.append("silver.%s.union = %s\n".formatted(name, parts.stream().map(Known::name).toList()));
    return parts.stream()
        .map(
            part ->
                columnsOf(all).stream()
                    .map(
                        column ->
                            columnsOf(part).contains(column)
                                ? column
                                : "CAST(NULL AS INT) AS " + column)
                    .collect(joining(", ", "SELECT ", " FROM " + part.name())))
        .collect(joining(" UNION ALL ", "(", ") " + name));
  }

  /**
   * The table gets the second case, and perhaps the else; the first fills one that is compared too.
   */
  private String branch(String name, Known from, List<Aliased> inputs) {
    String first = any(from.columns()) + " < 2";
    String second = "mod(%s, 2) = 0".formatted(any(from.columns()));
    boolean hasElse = random.nextBoolean();
    file.append(
        "branches.%1$s { from = %2$s, cases = [{ when = \"%3$s\", into = silver.%1$s_first }, { when = \"%4$s\", into = silver.%1$s }%5$s] }\n"
            .formatted(
                name,
                from.name(),
                first,
                second,
                hasElse ? ", { into = silver." + name + " }" : ""));
    String columns = String.join(", ", columnsOf(from));
    file.append("silver.%s_first.columns = [%s]\n".formatted(name, columns));
    queries.put(
        name + "_first", "SELECT %s FROM %s WHERE %s".formatted(columns, from.name(), first));
    tables.add(new Known(name + "_first", from.columns(), from.unique()));
    inputs.add(new Aliased(from.name(), from));
    return "(SELECT * FROM %1$s WHERE (%2$s) IS NOT TRUE AND (%3$s)) %1$s"
        .formatted(from.name(), first, hasElse ? "true" : second);
  }

  private void rank(String name) {
    Known from = any(tables);
    String group = any(from.columns());
    String value = any(from.columns());
    String query =
        "SELECT %s, rank() OVER (PARTITION BY %s ORDER BY %s NULLS LAST) AS c FROM %s"
            .formatted(
                String.join(", ", perHistory("w", List.of(group + " AS x", value + " AS y"))),
                String.join(", ", perHistory("w", List.of(group))),
                value,
                from.name());
    file.append(
        "silver.%s { sql = \"%s\", refresh-by = %s }\n"
            .formatted(name, query, perHistory("w", List.of("x"))));
    queries.put(name, query);
    tables.add(new Known(name, List.of("x", "y", "c"), Optional.empty()));
  }

  private void quarantine(Known table) {
    String name = table.name();
    List<String> reasons = new ArrayList<>();
    int kinds = 1 + random.nextInt(7);
    for (int kind : IntStream.range(0, 3).filter(bit -> (kinds >> bit & 1) == 1).toArray()) {
      List<String> columns =
          kind == 1
              ? table.columns().subList(0, 2 + random.nextInt(2))
              : List.of(any(table.columns()));
      Known other = any(tables.subList(0, tables.size() - 1));
      String to = any(other.columns());
      String sameHistory = histories == 1 ? "" : " AND o.w = r.w";
      file.append(
          "silver.%s.checks.k%d { on-fail = quarantine, %s }\n"
              .formatted(
                  name,
                  kind,
                  List.of(
                          "require = \"%s <> 3\"".formatted(columns.get(0)),
                          "unique = " + perHistory("w", columns),
                          "references = %s, using = %s, to = %s"
                              .formatted(
                                  other.name(),
                                  perHistory("w", columns),
                                  perHistory("w", List.of(to))))
                      .get(kind)));
      String fails =
          List.of(
                  "(r.%s <> 3) IS NOT TRUE".formatted(columns.get(0)),
                  "(SELECT count(*) FROM r o WHERE %s%s) > 1"
                      .formatted(
                          columns.stream()
                              .map("o.%1$s = r.%1$s"::formatted)
                              .collect(joining(" AND ")),
                          sameHistory),
                  "r.%1$s IS NOT NULL AND NOT EXISTS (SELECT 1 FROM %2$s o WHERE o.%3$s = r.%1$s%4$s)"
                      .formatted(columns.get(0), other.name(), to, sameHistory))
              .get(kind);
      reasons.add("CASE WHEN %s THEN 'k%d' END".formatted(fails, kind));
    }
    queries.put(
        name + "_judged",
        "WITH r AS MATERIALIZED (%s) SELECT r.*, concat_ws(', ', %s) AS reason FROM r"
            .formatted(queries.remove(name), String.join(", ", reasons)));
    queries.put(
        name,
        "SELECT %s FROM %s_judged WHERE reason = ''"
            .formatted(String.join(", ", columnsOf(table)), name));
    queries.put(name + "_quarantine", "SELECT * FROM %s_judged WHERE reason <> ''".formatted(name));
    quarantined.add(name + "_quarantine");
    tables.add(new Known(name + "_quarantine", table.columns(), table.unique()));
  }

  private String join(List<Aliased> inputs) {
    // Derived tables join only once, so that the rows stay few.
    Known table =
        any(
            tables.stream()
                .filter(
                    known ->
                        sources().contains(known)
                            || known.unique().isPresent()
                            || inputs.size() == 1)
                .toList());
    String alias = "j" + inputs.size();
    String type = random.nextInt(3) == 0 ? "inner" : "left";
    String own = "@." + any(table.columns());
    boolean lookup = table.unique().isPresent() && random.nextInt(3) == 0;
    String on =
        lookup
            ? column(inputs) + " = @." + table.unique().get()
            : any(
                List.of(
                    column(inputs) + " = " + own,
                    column(inputs) + " IS NOT DISTINCT FROM " + own,
                    "%1$s >= %2$s AND %1$s < %2$s + 2".formatted(own, column(inputs)),
                    "%s = %s AND %s <> @.%s"
                        .formatted(column(inputs), own, column(inputs), any(table.columns()))));
    on += random.nextInt(4) == 0 ? " AND @." + any(table.columns()) + " > 0" : "";
    on = String.join(" AND ", perHistory("@.w = " + inputs.get(0).alias() + ".w", List.of(on)));
    String choice = lookup ? "" : "many = true";
    String plain = on.replace("@", alias);
    if (!lookup && table.unique().isPresent() && random.nextBoolean()) {
      String order = "@." + any(table.columns()) + " DESC NULLS LAST";
      choice = "pick = \"" + order.replace("@", alias) + "\"";
      plain +=
          " AND %1$s.%2$s IS NOT DISTINCT FROM (SELECT p.%2$s FROM %3$s p WHERE %4$s ORDER BY %5$s, p.%2$s NULLS FIRST LIMIT 1)"
              .formatted(
                  alias,
                  table.unique().get(),
                  table.name(),
                  on.replace("@", "p"),
                  order.replace("@", "p"));
    }
    file.append(
        "  { table = %s, as = %s, type = %s, on = \"%s\", %s }\n"
            .formatted(table.name(), alias, type, on.replace("@", alias), choice));
    inputs.add(new Aliased(alias, table));
    return " %s JOIN %s %s ON %s".formatted(type, table.name(), alias, plain);
  }

  private void group(String name, List<Aliased> inputs, String calculated, String from) {
    List<String> groups = List.of("g", "h").subList(0, any(List.of(0, 1, 1, 2)));
    List<String> items =
        perHistory(
            historyItem(inputs),
            groups.stream()
                .map(
                    group ->
                        any(List.of("%s", "mod(%s, 2)")).formatted(column(inputs)) + " AS " + group)
                .toList());
    List<String> by = perHistory("w", groups);
    String measured = column(inputs);
    List<String> aggregates =
        Stream.generate(
                () ->
                    any(
                        List.of(
                            "count(*)",
                            "sum(c)",
                            "min(m)",
                            "max(c)",
                            "count(DISTINCT m)",
                            "CAST(2 * percentile_cont(0.5) WITHIN GROUP (ORDER BY m) AS INT)")))
            .limit(3)
            .toList();
    List<String> kpis = List.of(name + "_p", name + "_q", name + "_r");
    file.append(
        " calculators.m = \"%s\"\n by = [%s]\n kpis = %s\n}\n"
            .formatted(
                measured,
                items.stream().map(ConfigUtil::quoteString).collect(joining(", ")),
                kpis));
    IntStream.range(0, 3)
        .forEach(
            index ->
                file.append(
                    "kpis.%s = \"%s\"\n".formatted(kpis.get(index), aggregates.get(index))));
    String select =
        Stream.concat(
                by.stream(),
                IntStream.range(0, 3)
                    .mapToObj(index -> aggregates.get(index) + " AS " + kpis.get(index)))
            .collect(joining(", "));
    queries.put(
        name,
        "SELECT %s FROM (SELECT %s%s AS c, %s AS m%s) detail%s"
            .formatted(
                select,
                items.stream().map(item -> item + ", ").collect(joining()),
                calculated,
                measured,
                from,
                by.isEmpty() ? "" : " GROUP BY " + String.join(", ", by)));
    tables.add(
        new Known(
            name,
            Stream.concat(groups.stream(), kpis.stream()).toList(),
            groups.size() == 1 ? Optional.of("g") : Optional.empty()));
  }

  private String column(List<Aliased> inputs) {
    Aliased input = any(inputs);
    return input.alias() + "." + any(input.table().columns());
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
