package dev.weft.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.Environment;
import dev.weft.testing.Project;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplePluginTest {
  @TempDir Path folder;

  @Test
  void theManualsStepsLeadToAWorkingCalculator() throws Exception {
    String page = Files.readString(Environment.PROJECT.resolve("docs/plugins.md"));
    Path log = folder.resolve("log");
    ProcessBuilder steps =
        new ProcessBuilder("sh", "-ec", StringUtils.substringBetween(page, "```sh\n", "```"))
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    steps.environment().put("WEFT", Environment.PROJECT.toString());
    steps.environment().put("WEFT_JAVA_OPTIONS", Environment.QUICK_START);

    int exitCode = steps.start().waitFor();
    assertThat(Files.readString(log))
        .containsPattern("Dichtwerk\\W+Berlin")
        .containsPattern("Huadong\\W+Shanghai");
    assertThat(exitCode).isZero();
    assertThat(folder.resolve("phone-region/target/surefire-reports/example.PhoneRegionTest.txt"))
        .content()
        .contains("Tests run: 6, Failures: 0, Errors: 0");
    assertThat(Project.weft(Map.of(), "plugins", folder.toString()).exits(0).out())
        .contains(
            "phone_region(STRING): STRING, version 1 (" + folder,
            "setting home-code: int, default 49",
            "fiscal_period(DATE, INT): STRING, version 1 (built in)");
  }
}
