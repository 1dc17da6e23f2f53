// All KPIs as tiles, and one KPI by the groups that its tables have.
import { trend } from "./chart.js";
import { bar, empty, grid, html, link, listed, path, section } from "./dom.js";
import { ask, explain, follow } from "./server.js";
import { cell } from "./table.js";
import { figure, title } from "./words.js";

/** @type {(pipeline: string, subject: Subject, by: string[], ...more: string[]) => string} */
const addressOf = (pipeline, subject, by, ...more) =>
  `${path("pipelines", pipeline, "kpis", subject.name, ...more)}?${new URLSearchParams(by.map((name) => ["by", name]))}`;

/** The groups come first, and may have a KPI's name. @type {(figures: Rows, subject: Subject, kpi: Kpi) => number} */
const columnOf = (figures, subject, kpi) =>
  figures.columns.length - subject.kpis.length + subject.kpis.findIndex((other) => other.name === kpi.name);

/** @type {(figures: Rows, row: (string | null)[], subject: Subject, kpi: Kpi) => string} */
function valueOf(figures, row, subject, kpi) {
  const column = columnOf(figures, subject, kpi);
  return figure(row[column], figures.columns[column].number, kpi.unit);
}

/** @type {(pipeline: string, subject: Subject) => Child} */
const basisOf = (pipeline, subject) => [
  `From ${subject.basis}. Defined by `,
  listed(subject.tables.map((name) => link(name, pipeline, "tables", name))),
  ".",
];

/** @type {(pipeline: string, subject: Subject, kpi: Kpi, by: string[]) => HTMLElement} */
function breakdown(pipeline, subject, kpi, by) {
  /** @type {(figures: Rows) => Child} */
  const draw = (figures) => {
    if (!figures.rows.length) return empty("No rows meet this KPI's condition.");
    const column = columnOf(figures, subject, kpi);
    const isTrend = subject.groups.some((group) => group.name === by[0] && group.time);
    /** @type {(row: (string | null)[]) => number} */
    const size = (row) => (figures.columns[column].number && Number(row[column])) || 0;
    const rows = isTrend ? figures.rows : figures.rows.toSorted((one, other) => size(other) - size(one));
    const least = Math.min(0, ...rows.map(size));
    const range = Math.max(0, ...rows.map(size)) - least || 1;
    const table = grid(
      [...by.map((name) => ` ${title(name)}`), `#${title(kpi.name)}`, ""],
      rows.map((row) => [
        ...by.map((_, index) => cell(row[index])),
        valueOf(figures, row, subject, kpi),
        bar("value", (Math.min(0, size(row)) - least) / range, Math.abs(size(row)) / range),
      ]),
    );
    table.classList.add("bars");
    return [
      figures.cut &&
        empty(`Only the first ${rows.length.toLocaleString("en")} groups are shown, which need not be the largest. The download has all.`),
      isTrend && figures.columns[column].number && trend(rows, by.length, column, kpi),
      table,
    ];
  };
  return follow(addressOf(pipeline, subject, by), draw);
}

/** @type {(pipeline: string) => Child} */
export function kpisPage(pipeline) {
  /** @type {(subject: Subject) => HTMLElement} */
  const part = (subject) => {
    /** @type {(figures: Rows) => HTMLElement} */
    const tiles = (figures) =>
      html(
        "div",
        { class: "tiles" },
        subject.kpis.map((kpi) =>
          html(
            "a",
            { class: "card tile", href: `#/${path(pipeline, "kpis", subject.name, kpi.name)}` },
            html("span", {}, title(kpi.name)),
            html("strong", {}, valueOf(figures, figures.rows[0], subject, kpi)),
            kpi.description ? html("span", { class: "muted" }, kpi.description) : html("code", { class: "muted" }, kpi.sql),
          ),
        ),
      );
    return section(
      subject.tables.map(title).join(", "),
      html("p", { class: "muted" }, basisOf(pipeline, subject)),
      follow(addressOf(pipeline, subject, []), tiles),
    );
  };
  /** @type {(answer: { subjects: Subject[] }) => Child} */
  const draw = ({ subjects }) => (subjects.length ? subjects.map(part) : empty('No gold table lists a KPI. Give one the key "kpis".'));
  return [
    html("h1", {}, "KPIs"),
    html("p", { class: "lead" }, "Each tile is computed over all its rows. Open one to see it over time, or by a group."),
    once(path("pipelines", pipeline, "kpis"), draw),
  ];
}

/** For a part that holds controls, or parts that follow answers of their own. @type {(address: string, draw: (answer: { subjects: Subject[] }) => Child) => HTMLElement} */
function once(address, draw) {
  const region = html("div", { "aria-busy": "true" }, empty("Loading…"));
  ask(address)
    .then(async (response) => region.replaceChildren(html("div", {}, draw(await response.json()))))
    .catch((error) => region.replaceChildren(explain(error)))
    .finally(() => region.removeAttribute("aria-busy"));
  return region;
}

/** @type {(address: string, name: string) => Promise<void>} */
async function download(address, name) {
  const href = URL.createObjectURL(await (await ask(address)).blob());
  html("a", { href, download: `${name}.csv` }).click();
  URL.revokeObjectURL(href);
}

/** @type {(pipeline: string, subject: Subject, kpi: Kpi, asked: string[]) => Child} */
function explorer(pipeline, subject, kpi, asked) {
  const usual =
    subject.groups.find((group) => group.time) ??
    subject.groups.find((group) => !/(^|_)(id|code|key)$/i.test(group.name)) ??
    subject.groups[0];
  const first = asked.length ? asked : usual ? [usual.name] : [];
  const result = html("div");
  const failure = html("div", { class: "wide" });
  const choices = [0, 1].map((index) =>
    html(
      "select",
      { onchange: () => redraw() },
      index > 0 && html("option", { value: "" }, "nothing"),
      subject.groups.map(({ name }) => html("option", { value: name, selected: name === first[index] }, title(name))),
    ),
  );
  const by = () => [...new Set(choices.map((choice) => choice.value).filter(Boolean))];
  const redraw = () => {
    history.replaceState(null, "", `#/${path(pipeline, "kpis", subject.name, kpi.name, ...by())}`);
    result.replaceChildren(breakdown(pipeline, subject, kpi, by()));
  };
  const save = () => {
    failure.replaceChildren();
    download(addressOf(pipeline, subject, by(), "csv"), [subject.name, ...by()].join("-")).catch((error) =>
      failure.replaceChildren(explain(error)),
    );
  };
  redraw();
  /** @type {(figures: Rows) => HTMLElement} */
  const total = (figures) =>
    html("p", { class: "total" }, valueOf(figures, figures.rows[0], subject, kpi), html("span", { class: "muted" }, " over all rows"));
  return [
    follow(addressOf(pipeline, subject, []), total),
    html("p", { class: "lead" }, kpi.description, " ", html("code", {}, kpi.sql)),
    html("p", { class: "muted" }, basisOf(pipeline, subject), " Each figure is computed from the rows of its own group."),
    html(
      "div",
      { class: "card fields" },
      usual && [html("label", {}, "By", choices[0]), html("label", {}, "Then by", choices[1])],
      html("button", { onclick: save }, "Download CSV"),
      failure,
    ),
    result,
  ];
}

/** @type {(pipeline: string, subjectName: string, kpiName: string, by: string[]) => Child} */
export const kpiPage = (pipeline, subjectName, kpiName, by) => [
  html("h1", {}, title(kpiName ?? subjectName)),
  once(path("pipelines", pipeline, "kpis"), ({ subjects }) => {
    const subject = subjects.find(({ name }) => name === subjectName);
    const kpi = subject?.kpis.find(({ name }) => name === kpiName);
    return subject && kpi
      ? explorer(pipeline, subject, kpi, by)
      : empty("There is no such KPI. ", link("See those that there are", pipeline, "kpis"), ".");
  }),
];
