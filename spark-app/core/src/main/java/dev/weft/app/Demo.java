package dev.weft.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.weft.demo.BudgetSheet;
import dev.weft.demo.DemoDatabase;
import dev.weft.pipeline.Failure;
import dev.weft.pipeline.Place;
import dev.weft.pipeline.TestFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.Properties;
import org.apache.commons.io.IOUtils;
import org.h2.Driver;

/** Sets up the demo in a folder: its source database, its spreadsheet, and its pipeline file. */
public final class Demo {
  private static final String FOLDER_IN_FILE = "../weft-demo/";

  private Demo() {}

  /** Gives the pipeline file. One that is there already, and may be edited, is kept. */
  public static Path install(Path folder, LocalDate today) {
    Path file = folder.resolve("demo.conf");
    try {
      Files.createDirectories(folder);
      for (Path own : List.of(file, TestFile.beside(file))) {
        if (!Files.exists(own)) {
          Files.writeString(
              own,
              IOUtils.toString(
                      requireNonNull(Demo.class.getResource(String.valueOf(own.getFileName()))),
                      UTF_8)
                  .replace(FOLDER_IN_FILE, ""));
        }
      }
      BudgetSheet.write(folder.resolve("budget.xlsx"));
      try (Connection database = connect(folder)) {
        DemoDatabase.fill(database, today);
      }
    } catch (IOException | SQLException e) {
      throw failure(folder, e);
    }
    return file;
  }

  /** Lets a day of business happen in the source. */
  public static void passADay(Path folder) {
    try (Connection database = connect(folder)) {
      DemoDatabase.passADay(database);
    } catch (SQLException e) {
      throw failure(folder, e);
    }
  }

  private static Connection connect(Path folder) throws SQLException {
    return new Driver()
        .connect("jdbc:h2:" + folder.toAbsolutePath().resolve("erp"), new Properties());
  }

  private static Failure failure(Path folder, Exception cause) {
    return new Failure(
        Place.argument(folder.toString()),
        "cannot set up the demo: %s\nChoose a folder that you may write to, with --in FOLDER."
            .formatted(cause));
  }
}
