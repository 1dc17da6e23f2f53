package dev.weft.transform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.pipeline.Mistake;
import dev.weft.plan.ResolvedTable;
import dev.weft.testing.Cells;
import dev.weft.testing.InMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("quick")
class FlowsTest {
  @TempDir Path folder;

  private InMemory tables() {
    return new InMemory(folder)
        .table("eu", "SELECT 1 AS id, 'a' AS plant, 5 AS qty, DATE '2026-01-01' AS day", "id")
        .table(
            "cn",
            "SELECT 2.5 AS QTY, 1L AS id, 'x' AS note, TIMESTAMP_NTZ '2026-01-01 10:00' AS day",
            "id")
        .table("us", "SELECT 7L AS k, 'b' AS site, 0.5D AS n, DATE '2026-02-02' AS d", "k");
  }

  @Test
  void aUnionAlignsWidensAndMarks() throws IOException {
    InMemory memory = tables();
    Dataset<Row> rows = memory.derive("silver.t { union = [eu, cn] }");
    assertThat(rows.schema().toDDL().replace(" NOT NULL", ""))
        .isEqualTo(
            "id BIGINT,plant STRING,qty DECIMAL(11,1),day TIMESTAMP_NTZ,note STRING,_weft_input"
                + " STRING");
    assertThat(Cells.lines(rows))
        .containsExactly(
            "1|a|5.0|2026-01-01 00:00:00|NULL|eu", "1|NULL|2.5|2026-01-01 10:00:00|x|cn");
    assertThat(memory.resolved().key()).contains(List.of("_weft_input", "id"));
    assertThat(
            Cells.lines(
                memory.derive(
                    "silver.t { union = [eu, us], align = position, columns = [\"_weft_input AS"
                        + " erp\", \"t.plant\", qty] }")))
        .containsExactly("eu|a|5.0|1", "us|b|0.5|7");
    assertThat(memory.resolved().key()).contains(List.of("erp", "_weft_key_t_id"));
  }

  @Test
  void aQueryFindsItsInputsAndBindsItsParameters() throws IOException {
    InMemory memory = tables();
    assertThat(
            Cells.lines(
                memory.derive(
                    """
                    params.p { type = text, default = "'; --" }
                    silver.t.sql = "WITH us AS (SELECT id, :p AS p FROM bronze.eu) SELECT us.*, year(now()) AS y, ageing_bucket(id) AS b FROM us WHERE id IN (SELECT id FROM CN);"
                    """)))
        .containsExactly("1|'; --|2026|0-30");
    assertThat(memory.resolved().inputs()).containsExactly("eu", "cn");
    assertThat(memory.resolved().fingerprint().hashes())
        .containsKeys(":p", "now()", "the version of ageing_bucket");
    assertThat(((ResolvedTable.Derive) memory.resolved().recipe()).deterministic()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT PLANT AS g, rank() OVER (PARTITION BY plant ORDER BY qty) AS r FROM eu | {eu=[plant]}
          WITH s AS (SELECT id AS g, sum(qty) AS q FROM eu GROUP BY id) SELECT a.* FROM s a JOIN s b USING (g) ORDER BY q | {eu=[id]}
          SELECT plant AS g, n FROM eu LEFT JOIN us ON site = plant | {eu=[plant], us=[site]}
          SELECT plant AS g, n FROM eu JOIN us ON k = id | {eu=[plant]}
          SELECT plant AS g, rank() OVER w AS r FROM eu GROUP BY plant, day WINDOW w AS (PARTITION BY plant ORDER BY day < :run_date) | {eu=[plant]}
          SELECT plant AS g FROM eu UNION SELECT site FROM us | {eu=[plant], us=[site]}
          SELECT plant AS g, (SELECT max(n) FROM us) AS m FROM eu | {eu=[plant]}
          SELECT plant AS g, qty / sum(qty) OVER () AS share FROM eu |
          SELECT plant AS g, qty / (SELECT sum(qty) FROM eu) AS share FROM eu |
          SELECT upper(plant) AS g FROM eu |
          SELECT plant AS g FROM eu ORDER BY qty LIMIT 3 |
          SELECT plant AS g, sum(qty) AS q FROM eu GROUP BY ROLLUP (plant) |
          SELECT site AS g FROM eu LEFT JOIN us ON site = plant |
          SELECT a.plant AS g FROM eu a JOIN eu b ON a.id = b.qty |
          SELECT max(plant) AS g FROM eu GROUP BY id |
          """)
  void groupsAreRefreshedAloneOnlyWhereThatIsProven(String query, String divided)
      throws IOException {
    String table = "silver.t { refresh-by = [g], sql = \"%s\" }".formatted(query);
    if (divided == null) {
      assertThatThrownBy(() -> tables().plan(table))
          .hasMessageContaining("does not keep these groups apart");
    } else {
      ResolvedTable.Derive recipe =
          (ResolvedTable.Derive) tables().plan(table).resolved().get("t").recipe();
      assertThat(new TreeMap<>(((QueryDerivation) recipe.derivation()).divided()))
          .hasToString(divided);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          silver.t { union = [eu, cn], align = position } | "id" is bigint in cn and string in an earlier input
          silver.t { union = [cn, us], align = position } | "site" is string in us
          silver.a { from = eu, columns = [id] }, silver.t { union = [a, eu], align = position } | a has 1 columns and eu has 4
          silver.t { union = [eu, EU] } | has "eu" twice
          silver.t { union = [] } | needs at least one item
          silver.t { union = [eu], from = cn } | cannot stand beside "from"
          silver.t { from = eu, key = [id] } | belongs to "sql"
          silver.t { sql = "SELECT * FROM eu", where = "id > 1" } | cannot stand beside "sql"
          silver.t.sql = "SELECT * FROM eux" | unknown table "eux"
          silver.t.sql = "SELECT * FROM t" | the tables form a cycle: t -> t
          silver.t.sql = "SELECT nope FROM eu" | `nope`
          silver.t.sql = "SELECT id + 1 FROM eu" | cannot be named "(id + 1)"
          silver.t.sql = "DROP TABLE eu" | is not a query
          silver.t.sql = "SELECT * FROM parquet.`/etc`" | unknown table "parquet./etc"
          silver.t.sql = "SELECT :x AS x FROM eu" | undefined parameter :x
          silver.t { sql = "SELECT id FROM eu", key = [ix] } | unknown column "ix"
          branches.b { from = eu, cases = [{ into = silver.x }, { into = silver.y }] } | no later case gets a row
          branches.b { from = eu, cases = [{ when = "qy > 1", into = silver.x }] } | branches.b.cases.when: unknown column "qy"
          branches.b { from = eu, cases = [{ when = "rand() > 0.5", into = silver.x }] } | is not deterministic
          branches.b { from = eu, cases = [{ into = x }] } | must name a layer and a table
          branches.b { from = eu, cases = [{ into = gold.cn }] } | bronze.cn has this name too
          branches.b { from = eu, cases = [{ into = gold.x }] }, gold.x.from = cn | since branches.b fills this table
          bronze.eu.checks.c { on-fail = warn } | needs "require", "unique" or "references"
          bronze.eu.checks.c { require = "qty" } | bronze.eu.checks.c.require
          bronze.eu.checks.c { references = us, using = [id], to = [site] } | compares id (int) with us.site (string)
          bronze.eu.checks.c { references = t, using = [id] }, silver.t.from = cn | can refer only to bronze
          bronze.eu.checks.c { unique = [id], on-fail = quarantine }, gold.eu_quarantine.from = cn | is the name of a quarantine
          bronze.eu.snapshot = day | unknown key "snapshot"
          silver.t { from = eu, snapshot = year } | unknown snapshot "year"
          silver.t { from = eu, snapshot = day, calculators.snapshot_date = "1" } | which the table has already
          bronze.f { file = "f.dat" } | does not show its format
          bronze.f { file = "f.csv", sheet = a } | does not apply to csv files
          bronze.f { file = "f.csv", encoding = ansi } | is no known encoding
          bronze.f { file = "f.csv", date-format = "dd.mm.yyyy" } | is no pattern of a date
          """)
  void aMistakeIsNamed(String body, String message) {
    assertThatThrownBy(() -> tables().plan(body))
        .isInstanceOf(Mistake.class)
        .hasMessageContaining("p.conf:2: ")
        .hasMessageContaining(message);
  }

  private static String repeated(int times, IntFunction<String> line) {
    return IntStream.rangeClosed(1, times)
        .mapToObj(line)
        .collect(Collectors.joining("\n", "\n", "\n"));
  }

  @Test
  void aPipelinePastTheLimitsIsRefused() throws IOException {
    String chain = "silver.t { from = eu, columns = [id], calculators { c0 = qty %s } }";
    IntFunction<String> next = n -> "c%d = \"c%d + 1\"".formatted(n, n - 1);
    assertThat(Cells.lines(tables().derive(chain.formatted(repeated(99, next))).select("c99")))
        .containsExactly("104");
    Map<String, String> refusals =
        Map.of(
            repeated(1_000, n -> "silver.t%d.from = eu".formatted(n)),
            "a pipeline may have 1,000",
            chain.formatted(repeated(101, next)),
            "a chain of 100",
            chain.formatted(repeated(3_000, n -> next.apply(3_001 - n))),
            "a chain of 100",
            chain.formatted(repeated(40, n -> "c%d = \"c%d + c%2$d\"".formatted(n, n - 1))),
            "10,000 uses",
            "kpis.k0 = \"count(*)\""
                + repeated(40, n -> "kpis.k%d = \"k%d + k%2$d\"".formatted(n, n - 1)),
            "10,000 uses",
            chain.formatted(", c1 = \"id" + " + 1".repeat(210) + "\""),
            "nested more than 200 levels");
    refusals.forEach(
        (body, message) ->
            assertThatThrownBy(() -> tables().plan(body))
                .isInstanceOf(Mistake.class)
                .hasMessageContaining(message));
  }
}
