// One table's page.
import { badge, empty, grid, html, link, listed, path, problem, section } from "./dom.js";
import { freshness } from "./graph.js";
import { follow } from "./server.js";
import { count } from "./words.js";

/** @type {(value: string | null) => Child} */
export const cell = (value) => (value === null ? html("span", { class: "muted" }, "NULL") : value);

/** @type {(sample: Rows) => Child} */
function drawSample({ columns, rows }) {
  if (!rows.length) return empty("The table has no rows.");
  const sample = grid(
    columns.map((column) => (column.number ? "#" : " ") + column.name),
    rows.map((row) => row.map(cell)),
  );
  sample.classList.add("sample");
  return sample;
}

/** @type {(pipeline: string, name: string) => Child} */
export function tablePage(pipeline, name) {
  const address = path("pipelines", pipeline, "tables", name);
  /** @type {(table: string) => HTMLElement} */
  const toTable = (table) => link(table, pipeline, "tables", table);
  /** @type {(nodes: ColumnName[]) => Child} */
  const toColumns = (nodes) => nodes.map((node) => html("div", {}, toTable(node.table), `.${node.column}`));
  /** @type {(key: string, value: Child) => Child} */
  const entry = (key, value) => [html("dt", {}, key), html("dd", {}, value)];

  /** @type {(table: Table) => Child} */
  const draw = (table) => [
    html("p", { class: "lead" }, table.health && badge(table.health.state), " ", table.description),
    table.health?.remarks.map(problem),
    html(
      "dl",
      { class: "card" },
      entry("layer", table.layer),
      entry(
        "stored",
        table.version === null ? "not yet: run the pipeline" : `${count(Number(table.rows), "row")}, version ${table.version}`,
      ),
      table.health && entry("equals the source as of", freshness(table.health)),
      table.inputs.length > 0 && entry("made from", listed(table.inputs.map(toTable))),
      table.users.length > 0 && entry("feeds", listed(table.users.map(toTable))),
      entry("defined at", html("code", {}, table.place)),
    ),
    section(
      "Definition",
      html(
        "dl",
        { class: "card" },
        table.definition.map(({ key, values }) =>
          entry(
            key,
            values.map((text) => html("code", { class: "line" }, text)),
          ),
        ),
      ),
    ),
    table.joins.length > 0 &&
      section(
        "Joins",
        grid(
          ["Table", "Type", "Condition", "Matching rows"],
          table.joins.map((join) => [
            [toTable(join.table), join.as !== join.table && ` as ${join.as}`],
            join.type,
            html("code", {}, join.condition),
            join.matches,
          ]),
        ),
      ),
    table.checks.length > 0 &&
      section(
        "Checks",
        grid(
          ["Check", "Rule", "On failure", "Rows that fail"],
          table.checks.map((check) => [
            check.name,
            html("code", {}, check.rule),
            check.on_fail,
            check.on_fail === "quarantine" && table.quarantine ? ["see ", toTable(table.quarantine)] : check.failing.toLocaleString("en"),
          ]),
        ),
      ),
    section(
      "Columns and lineage",
      table.columns.length
        ? grid(
            ["Column", "Type", "Meaning", "Comes from", "Feeds"],
            table.columns.map((column) => [
              [column.name, column.key && [" ", badge("key")]],
              html("code", {}, column.type),
              column.comment,
              toColumns(column.from),
              toColumns(column.feeds),
            ]),
          )
        : empty("The columns are known once the source can be reached."),
    ),
  ];
  return [html("h1", {}, name), follow(address, draw), section("Sample rows", follow(`${address}/rows`, drawSample))];
}
