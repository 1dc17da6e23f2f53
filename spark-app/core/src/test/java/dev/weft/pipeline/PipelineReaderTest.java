package dev.weft.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("quick")
class PipelineReaderTest {
  private static final String START =
      "name = p, lake = lake, sources.s.url = u, bronze.b { source = s, table = b }\n";

  @TempDir Path folder;

  private Pipeline read(String body) throws IOException {
    Problems problems = new Problems();
    Pipeline pipeline =
        PipelineReader.read(Files.writeString(folder.resolve("p.conf"), body), problems);
    ParameterValues.bind(pipeline, Map.of(), problems);
    problems.throwIfAny();
    return pipeline;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          silver.t { from = b, colums = [x] }                 | Did you mean "columns"?
          include "absent.conf"                               | there is no file
          include "p.conf"                                    | includes itself
          spark { spark.speculation = false }                 | Write "spark.speculation" =
          sources.s.options { ssl.mode = on }                 | a key with a dot needs quotes
          bronze.b.types { a.b = string }                     | a key with a dot needs quotes
          silver.t { from = b, where = "x > ${limit}" }       | is not substituted inside SQL
          silver.t { from = b, where = x > 1 + 2 }            | not valid HOCON
          silver.t { from = ${nowhere} }                      | Define it in the file or the environment
          silver.t { where = "x" }                            | needs "from", "union" or "sql"
          gold.B { from = b }                                 | names are unique across layers
          silver.t { from = b, joins = [{ table = b }] }      | needs "on" or "using"
          silver.t { from = b, join-type = outer }            | unknown join-type "outer"
          params.n { type = int, default = 1.5 }              | "1.5" is not of type int
          params.n { type = date }                            | --param n=VALUE
          timezone = "Europe/Berln"                           | such as "Europe/Berlin"
          sources.s.max-connections = 0                       | must be a whole number
          """)
  void namesTheLineAndTheRemedy(String line, String words) {
    assertThatThrownBy(() -> read(START + line))
        .isInstanceOf(Mistake.class)
        .hasMessageContaining("p.conf:2")
        .hasMessageContaining(words);
  }

  @Test
  void defaultsKeepTheirText() throws IOException {
    Pipeline pipeline =
        read(
            START
                + "params { code { type = text, default = 010 }, rate { type = decimal, default ="
                + " 0.12345678901234567890123 } }");
    assertThat(
            ParameterValues.bind(pipeline, Map.of("run_date", "2026-01-31"), new Problems())
                .values())
        .isEqualTo(
            Map.of(
                "code",
                "010",
                "rate",
                new BigDecimal("0.12345678901234567890123"),
                "run_date",
                LocalDate.of(2026, 1, 31)));
  }

  @Test
  void calculatorsKeepTheFilesOrder() throws IOException {
    Pipeline pipeline =
        read(START + "silver.t { from = b, calculators { z = \"a = 1\", m = 2, a = 3\n k = 4 } }");
    assertThat(((DerivedTable) pipeline.table("t").orElseThrow()).calculators().keySet())
        .containsExactly("z", "m", "a", "k");
  }

  @Test
  void aPathStartsAtTheFileThatWritesIt() throws IOException {
    Files.writeString(Files.createDirectory(folder.resolve("shared")).resolve("base.conf"), START);
    assertThat(read("include \"shared/base.conf\"").lake().value())
        .isEqualTo(folder.resolve("shared/lake").toString());
    assertThat(read("include \"shared/base.conf\"\nlake = own").lake().value())
        .isEqualTo(folder.resolve("own").toString());
  }

  @Test
  void aFileFromWindowsReadsTheSame() throws IOException {
    String body = START + "silver.t {\n from = b\n where = \"\"\"a\n> 1\"\"\"\n}\n";
    assertThat(read("\uFEFF" + body.replace("\n", "\r\n")).tables()).isEqualTo(read(body).tables());
  }

  @Test
  void aBrokenLineDoesNotShowItsPassword() {
    assertThatThrownBy(() -> read(START + "sources.s.password = hunter2@x!"))
        .hasMessageContaining("p.conf:2")
        .hasMessageNotContaining("hunter2");
  }
}
