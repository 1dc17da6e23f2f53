package dev.weft.app;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.testing.Cells;
import dev.weft.testing.Environment;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The lake as data scientists reach it. */
record PythonReaders(Path lake) {
  private static final String DUMP =
      """
      import datetime, decimal, json, sys, deltalake, polars

      def text(value):
          if isinstance(value, bool):
              return str(value).lower()
          if isinstance(value, (int, float, decimal.Decimal)):
              return float(value)
          return None if value is None else str(value)

      def cells(rows):
          return [[text(value) for value in row] for row in rows]

      found = {}
      for name in sys.argv[2:]:
          table = deltalake.DeltaTable(f"{sys.argv[1]}/{name}")
          assert len(table.to_pandas()) == table.to_pyarrow_dataset().count_rows()
          found[name] = {
              "deltalake": cells(row.values() for row in table.to_pyarrow_table().to_pylist()),
              "polars": cells(polars.read_delta(f"{sys.argv[1]}/{name}").rows()),
              "description": table.metadata().description,
              "comments": {field.name: field.metadata.get("comment") for field in table.schema().fields},
          }
      print(json.dumps(found), flush=True)
      """;

  /** By table, its rows as each reader gives them, and its comments. */
  JsonNode read(List<String> tables) throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(Environment.require("WEFT_TEST_PYTHON"), "-c", DUMP, lake.toString()));
    command.addAll(tables);
    return new ObjectMapper().readTree(Environment.execute(new ProcessBuilder(command)));
  }

  static List<List<String>> cells(JsonNode rows) {
    return rows.valueStream()
        .map(
            row ->
                row.valueStream()
                    .map(
                        cell -> Cells.text(cell.isNumber() ? cell.numberValue() : cell.textValue()))
                    .toList())
        .toList();
  }

  /** Executes a notebook, and gives it with its outputs. */
  String execute(String notebook) throws IOException, InterruptedException {
    Path python = Path.of(Environment.require("WEFT_TEST_PYTHON"));
    ProcessBuilder jupyter =
        new ProcessBuilder(
            python.toString(),
            "-m",
            "nbconvert",
            "--to=notebook",
            "--execute",
            "--stdout",
            Environment.PROJECT.resolve("notebooks").resolve(notebook).toString());
    jupyter.environment().put("WEFT_LAKE", lake.toString());
    jupyter.environment().put("_JAVA_OPTIONS", Environment.QUICK_START);
    jupyter
        .environment()
        .merge(
            "PATH", python.getParent().toString(), (path, own) -> own + File.pathSeparator + path);
    return new ObjectMapper()
        .readTree(Environment.execute(jupyter))
        .findValues("outputs")
        .toString();
  }
}
