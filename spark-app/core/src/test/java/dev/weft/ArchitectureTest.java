package dev.weft;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.weft.lake.LakeTable;
import java.io.File;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("quick")
class ArchitectureTest {
  private static final List<String> ORDER =
      List.of(
          "api",
          "pipeline",
          "plugin",
          "spark",
          "transform",
          "source",
          "files",
          "messages",
          "parquet",
          "lake",
          "plan",
          "history",
          "publish",
          "script",
          "schedule",
          "run",
          "observe",
          "demo",
          "starter",
          "app",
          "console",
          "cli");
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.weft");

  @Test
  void aPackageUsesOnlyThoseBeforeIt() {
    assertThat(CLASSES.stream().map(type -> type.getPackageName().split("\\.")[2]))
        .isSubsetOf(ORDER);
    for (int index = 0; index < ORDER.size() - 1; index++) {
      forbid(
          ORDER.get(index),
          ORDER.stream()
              .skip(index + 1L)
              .map(later -> "dev.weft." + later + "..")
              .toArray(String[]::new));
    }
  }

  @Test
  void eachPackageKeepsToItsJob() {
    forbid("pipeline", "org.apache.spark..");
    forbid("transform", "java.sql..", "java.nio.file..", "org.apache.hadoop..");
    forbid("lake", "java.sql..");
    noClasses()
        .that()
        .resideInAPackage("dev.weft.lake..")
        .and()
        .haveNameNotMatching(".*\\.(LocalLogStore|LocalDisk|Holder)")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(File.class, Files.class, Path.class)
        .check(CLASSES);
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.weft.lake..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.delta..", "org.apache.spark.sql.delta..")
        .check(CLASSES);
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.weft.cli..", "dev.weft.console..", "dev.weft.observe..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(PrintStream.class, PrintWriter.class)
        .check(CLASSES);
    noClasses()
        .that()
        .resideInAPackage("dev.weft.plan..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(LakeTable.class)
        .check(CLASSES);
  }

  @Test
  void nothingStaticCanBeReassigned() {
    fields().that().areStatic().should().beFinal().check(CLASSES);
  }

  private static void forbid(String name, String... packages) {
    noClasses()
        .that()
        .resideInAPackage("dev.weft." + name + "..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages)
        .check(CLASSES);
  }
}
