// The pipeline's page: its graph, and its tables as a list.
import { badge, empty, flatten, grid, html, link, listed, path, problem, section, svg } from "./dom.js";
import { follow } from "./server.js";
import { ago, count, span } from "./words.js";

const NODE_HEIGHT = 46;
const LONGEST_NAME = 26;
const SMALLEST_SCALE = 0.75;

/** @type {(table: Health, run: Run | null) => string} */
function stateOf(table, run) {
  const mode = run?.tables.find((step) => step.name === table.name)?.mode;
  return mode === "running" ? mode : mode === "failed" ? "failing" : table.state;
}

/** @type {(table: Health) => string} */
export const freshness = (table) =>
  (table.source_moment ? ago(table.source_moment) : "never") +
  (table.freshness_seconds ? ` (limit: ${span(table.freshness_seconds)})` : "");

/** Ends level at both tables. @type {(points: Point[]) => string} */
const curve = (points) =>
  points
    .map(({ x, y }, index) => {
      const last = points[index - 1];
      return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
    })
    .join(" ");

/** @type {(overview: Overview, choose: (edge: Edge) => void) => Element} */
function drawing(overview, choose) {
  const layout = new dagre.graphlib.Graph();
  // A tall graph gets more room between its columns, so that its lines are less steep.
  const ranksep = Math.min(220, 4 * overview.tables.length + 20);
  layout.setGraph({ rankdir: "LR", nodesep: 12, edgesep: 6, ranksep, marginx: 16, marginy: 16 });
  // The library keeps names as an object's keys, and "constructor" is a name too.
  /** @type {(name: string) => string} */
  const id = (name) => `:${name}`;
  for (const { name } of overview.tables) {
    const columns = [...name.slice(0, LONGEST_NAME)].reduce((sum, letter) => sum + (letter > "\u2e7f" ? 2 : 1), 0);
    layout.setNode(id(name), { width: Math.max(156, 30 + 8.2 * columns), height: NODE_HEIGHT });
  }
  overview.edges.forEach((edge) => layout.setEdge(id(edge.from), id(edge.to), { width: 22, height: 14, labelpos: "c" }));
  dagre.layout(layout);

  const nodes = overview.tables.map((table) => {
    const { x, y, width } = layout.node(id(table.name));
    const state = stateOf(table, overview.run);
    return svg(
      "a",
      { href: `#/${path(overview.name, "tables", table.name)}`, class: `node ${state}`, "aria-label": `${table.name}, ${state}` },
      svg("title", {}, [table.name, ...table.remarks].join("\n")),
      svg(
        "g",
        { transform: `translate(${x - width / 2} ${y - NODE_HEIGHT / 2})` },
        svg("rect", { width, height: NODE_HEIGHT, rx: 7 }),
        svg("circle", { cx: 16, cy: 32, r: 4, class: table.layer }),
        svg(
          "text",
          { x: 12, y: 19, class: "name" },
          table.name.length > LONGEST_NAME ? `${table.name.slice(0, LONGEST_NAME - 1)}…` : table.name,
        ),
        svg("text", { x: 25, y: 36 }, `${table.layer} · ${state === "ok" && table.source_moment ? ago(table.source_moment) : state}`),
      ),
    );
  });
  const edges = overview.edges.map((edge) => {
    const [from, to] = [layout.node(id(edge.from)), layout.node(id(edge.to))];
    const { x, y, points } = layout.edge(id(edge.from), id(edge.to));
    const line = curve([{ x: from.x + from.width / 2, y: from.y }, ...points.slice(1, -1), { x: to.x - to.width / 2, y: to.y }]);
    const show = () => choose(edge);
    return svg(
      "g",
      { class: "edge", tabindex: 0, role: "button", "aria-label": `${edge.from} to ${edge.to}`, onfocus: show, onmouseenter: show },
      svg("path", { d: line }),
      svg("rect", { x: x - 11, y: y - 8, width: 22, height: 16, rx: 8 }),
      svg("text", { x, y: y + 4 }, String(edge.columns.length || "·")),
    );
  });
  const { width, height } = layout.graph();
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, class: "graph", role: "group", "aria-label": "The tables and their inputs" },
    nodes,
    edges,
  );
  picture.style.maxWidth = `${width}px`;
  picture.style.minWidth = `${width * SMALLEST_SCALE}px`;
  return picture;
}

/** @type {(overview: Overview) => Child} */
function summary({ name, tables, run }) {
  if (run) return ["A run is under way: ", link("follow it", name, "runs", run.key), "."];
  if (tables.every((table) => table.state === "new")) return ["Nothing has run yet. ", link("Start the first run", name, "runs"), "."];
  const troubled = tables.filter((table) => table.state === "failing" || table.state === "late").length;
  return troubled
    ? [
        `${count(troubled, "table")} of ${tables.length} ${troubled === 1 ? "is" : "are"} failing or late. `,
        link("See the runs", name, "runs"),
        ".",
      ]
    : `${count(tables.length, "table")}, and none is failing or late.`;
}

/** @type {(pipeline: string) => Child} */
export function graphPage(pipeline) {
  const detail = html(
    "p",
    { class: "detail", "aria-live": "polite" },
    "The number on a line counts the columns that it carries. Point at it, or tab to it, to see them.",
  );
  /** @type {(edge: Edge) => void} */
  const choose = (edge) =>
    detail.replaceChildren(
      ...flatten([
        html("strong", {}, `${edge.from} → ${edge.to}`),
        ` (${edge.how}) `,
        listed(edge.columns.map((name) => html("code", {}, name))),
      ]),
    );
  /** @type {(overview: Overview) => Child} */
  const draw = (overview) => [
    html("p", { class: "lead" }, summary(overview)),
    overview.faults.map(problem),
    html("div", { class: "card" }, html("div", { class: "scroll canvas" }, drawing(overview, choose)), detail),
    section(
      "Tables",
      overview.tables.length
        ? grid(
            ["Table", "State", "#Rows", "Equals the source as of", "Remarks"],
            overview.tables.map((table) => [
              link(`${table.layer}.${table.name}`, pipeline, "tables", table.name),
              badge(stateOf(table, overview.run)),
              table.rows?.toLocaleString("en"),
              freshness(table),
              table.remarks.join("; "),
            ]),
          )
        : empty("The file defines no table."),
    ),
  ];
  return [html("h1", {}, pipeline), follow(path("pipelines", pipeline), draw)];
}
