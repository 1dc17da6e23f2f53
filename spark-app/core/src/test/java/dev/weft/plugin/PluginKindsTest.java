package dev.weft.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.Calculator;
import dev.weft.api.ExtractorFactory;
import dev.weft.api.Transformer;
import dev.weft.testing.PluginJar;
import dev.weft.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginKindsTest {
  private static final String IMPORTS =
      """
      import dev.weft.api.*;
      import java.util.*;
      import org.apache.spark.sql.*;
      import org.apache.spark.sql.types.*;
      """;
  private static final String SOURCE =
      """
      public class Counter implements ExtractorFactory {
        public int version() { return 1; }
        public List<Setting> settings() { return List.of(Setting.required("pin", Setting.Type.TEXT).asSecret()); }
        public List<Setting> tableSettings() { return List.of(Setting.optional("table", Setting.Type.TEXT).withDefault("ids").withChoices("ids")); }
        public Extractor create(Settings settings, SparkSession spark) {
          return new Extractor() {
            Dataset<Row> rows() {
              if (!settings.text("pin").equals("sesame")) throw new IllegalStateException("wrong pin " + settings.text("pin"));
              return spark.range(Long.getLong("counter.rows")).selectExpr("id", "concat('a,b', id) AS tags", "'x' AS private");
            }
            public TableShape describe(TableRequest table) { return new TableShape(rows().schema(), List.of("id"), true); }
            public void open(List<TableRequest> tables) {}
            public Extract read(TableRequest table) { return this::rows; }
            public void cancel() {}
            public void close() {}
          };
        }
      }
      """;
  private static final String TRANSFORMER =
      """
      public class Split implements Transformer {
        public int version() { return 1; }
        public boolean rowByRow() { return true; }
        public List<Setting> settings() { return List.of(Setting.required("column", Setting.Type.TEXT), Setting.optional("shift", Setting.Type.INT).withDefault("0")); }
        public Dataset<Row> transform(Dataset<Row> rows, Settings settings) {
          return rows.select(rows.col("id").plus(settings.integer("shift")).as("id"), functions.explode(functions.split(rows.col(settings.text("column")), ",")).as("tag"));
        }
      }
      """;
  private static final String CALCULATOR =
      """
      public class Times implements Calculator {
        long by;
        public String name() { return "times"; }
        public List<Setting> settings() { return List.of(Setting.required("by", Setting.Type.INT)); }
        public void configure(Settings settings) { by = settings.integer("by"); }
        public List<DataType> argumentTypes() { return List.of(DataTypes.LongType); }
        public DataType resultType() { return DataTypes.LongType; }
        public int version() { return %d; }
        public Object calculate(Row arguments) { return by * arguments.getLong(0) + %1$d; }
      }
      """;
  private static final String FILE =
      """
      name = test, lake = lake
      sources.s { type = counter, pin = sesame }
      bronze.t { source = s, exclude = [private], rename.tags = labels }
      silver.tags { from = t, transform { type = split, column = labels }, key = [id, tag] }
      silver.scaled { from = t, columns = [id], calculators.n = "times(id)" }
      plugins.times.by = 10
      """;

  @TempDir Path folder;

  private void build(String name, String source, Class<?> kind) throws IOException {
    PluginJar.build(folder, name, IMPORTS + source, kind);
  }

  @Test
  void aSourceATransformerAndACalculatorRunWithTheirSettings() throws IOException {
    build("Counter", SOURCE, ExtractorFactory.class);
    build("Split", TRANSFORMER, Transformer.class);
    build("Times", CALCULATOR.formatted(1), Calculator.class);
    System.setProperty("counter.rows", "1");
    Project project = new Project(folder).write(FILE).run();
    System.setProperty("counter.rows", "2");
    assertThat(project.outcomes().get("tags")).startsWith("incremental +2 ~0 -0");
    assertThat(project.lines("bronze/t")).containsExactlyInAnyOrder("0|a,b0", "1|a,b1");
    assertThat(project.lines("silver/tags"))
        .containsExactlyInAnyOrder("0|a", "0|b0", "1|a", "1|b1");
    assertThat(project.command("lineage", "tags.tag").exits(0).out())
        .contains("bronze.t.labels (s: t, tags)");

    // The tests share one Spark context, whose executor keeps a class that it has loaded.
    Files.delete(folder.resolve("plugins/Times.jar"));
    build(
        "Times2", CALCULATOR.formatted(2).replace("class Times", "class Times2"), Calculator.class);
    Map<String, String> outcomes = project.outcomes();
    assertThat(outcomes.remove("scaled")).endsWith("the version of times changed");
    assertThat(outcomes.values()).allMatch(outcome -> outcome.startsWith("unchanged"));
    assertThat(project.lines("silver/scaled")).containsExactlyInAnyOrder("0|2", "1|12");
    assertThat(project.write(FILE.replace("by = 10", "by = 11")).command("plan").exits(0).out())
        .contains("scaled: rebuild (a setting of times changed)");

    project
        .write(FILE.replace("column = labels", "column = labels, shift = 5"))
        .run("--only", "tags");
    System.setProperty("counter.rows", "3");
    assertThat(project.outcomes("--only", "t,tags").get("tags"))
        .startsWith("full +6")
        .endsWith("claims to work row by row, and changed a row's key (id)");

    assertThat(project.write(FILE.replace("sesame", "hunter2")).command("check").exits(1).err())
        .contains("Counter failed", "wrong pin ***")
        .doesNotContain("hunter2");
    assertThat(
            project
                .write(
                    FILE.replace("exclude", "table = other, exclude")
                        .replace("column = labels", "colum = labels, shift = far")
                        .replace("plugins.times", "plugins.time"))
                .command("check")
                .exits(2)
                .err())
        .contains(
            "p.conf:3: bronze.t.table: unknown table \"other\"",
            "p.conf:4: silver.tags.transform.colum: unknown setting \"colum\"",
            "needs the setting \"column\"",
            "\"far\" is not of type int",
            "times needs settings",
            "p.conf:6: plugins.time: unknown calculator or listener");
  }

  @Test
  void aJarAtFaultIsNamed() throws IOException {
    build("Split", TRANSFORMER, Transformer.class);
    build(
        "Other",
        TRANSFORMER.replace(
            "class Split implements Transformer {",
            "class Other implements Transformer { public String name() { return \"split\"; }"),
        Transformer.class);
    Path plugins = folder.resolve("plugins");
    Files.copy(plugins.resolve("Split.jar"), plugins.resolve("Split2.jar"));
    String service = "META-INF/services/" + Transformer.class.getName();
    byte[] tooNew = Files.readAllBytes(folder.resolve("Split-classes/Split.class"));
    tooNew[7] = 120;
    jar("java.jar", Map.of(service, "Late".getBytes(UTF_8), "Late.class", tooNew));
    jar("absent.jar", Map.of(service, "Absent".getBytes(UTF_8)));
    jar("api.jar", Map.of("META-INF/MANIFEST.MF", "Weft-Api: 2\n".getBytes(UTF_8)));
    jar("kind.jar", Map.of("META-INF/services/dev.weft.api.Oracle", "X".getBytes(UTF_8)));

    Project.Result listed = Project.weft(Map.of(), "plugins", folder.toString()).exits(2);
    assertThat(listed.out()).contains("row by row, version 1", "setting column: text, required");
    assertThat(listed.err().replace(plugins + "/", ""))
        .contains(
            "Split2.jar: has the class Split, as Split.jar has",
            "Split.jar: Split: the transformer \"Split\" is also defined by Other.jar",
            "java.jar: Late cannot be loaded: it was compiled for a newer Java",
            "absent.jar: Absent cannot be loaded",
            "api.jar: was built for a newer Weft",
            "kind.jar: was built for a newer Weft");
  }

  private void jar(String name, Map<String, byte[]> entries) throws IOException {
    try (JarOutputStream jar =
        new JarOutputStream(Files.newOutputStream(folder.resolve("plugins/" + name)))) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        jar.putNextEntry(new ZipEntry(entry.getKey()));
        jar.write(entry.getValue());
      }
    }
  }
}
