// All KPIs as tiles, and one KPI by the groups that its tables have.
import { trend } from "./chart.js";
import { badge, bar, empty, grid, html, link, listed, path, section } from "./dom.js";
import { freshness } from "./graph.js";
import { ask, explain, follow, once } from "./server.js";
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

/** @type {(pipeline: string, subject: Subject, kpi: Kpi, by: string[], edition: string) => HTMLElement} */
function breakdown(pipeline, subject, kpi, by, edition) {
  /** @type {(figures: Rows) => Child} */
  const draw = (figures) => {
    if (!figures.rows.length) return empty("No rows meet this KPI's condition.");
    const column = columnOf(figures, subject, kpi);
    const isTrend = by.length > 0 && figures.columns[0].time;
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
  return followFigures(addressOf(pipeline, subject, by), edition, draw);
}

/** @type {(pipeline: string) => Child} */
export function kpisPage(pipeline) {
  /** @type {(subject: Subject, edition: string) => HTMLElement} */
  const part = (subject, edition) => {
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
      followFigures(addressOf(pipeline, subject, []), edition, (figures) => [standing(figures), tiles(figures)]),
    );
  };
  /** @type {(answer: Subjects) => Child} */
  const draw = ({ subjects, edition }) =>
    subjects.length ? subjects.map((subject) => part(subject, edition)) : empty('No gold table lists a KPI. Give one the key "kpis".');
  return [
    html("h1", {}, "KPIs"),
    html("p", { class: "lead" }, "Each tile is computed over all its rows. Open one to see it over time, or by a group."),
    once(path("pipelines", pipeline, "kpis"), draw),
  ];
}

/** Figures of another edition of the file may mean something else than their captions. @type {(address: string, edition: string, draw: (figures: Figures) => Child) => HTMLElement} */
const followFigures = (address, edition, draw) =>
  follow(address, (/** @type {Figures} */ figures) =>
    figures.edition === edition ? draw(figures) : empty("The pipeline's file was edited. Reload this page."),
  );

/** @type {(figures: Figures) => HTMLElement} */
const standing = ({ health, parameters }) =>
  html(
    "p",
    { class: "muted" },
    health && [health.state !== "ok" && [badge(health.state), " "], `Equals the source as of ${freshness(health)}; `],
    listed(Object.entries(parameters).map(([name, value]) => [`${name} `, html("code", {}, value)])),
  );

/** @type {(address: string, name: string) => Promise<void>} */
async function download(address, name) {
  const href = URL.createObjectURL(await (await ask(address)).blob());
  html("a", { href, download: `${name}.csv` }).click();
  URL.revokeObjectURL(href);
}

/** @type {(pipeline: string, subject: Subject, kpi: Kpi, asked: string[], edition: string) => Child} */
function explorer(pipeline, subject, kpi, asked, edition) {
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
    result.replaceChildren(breakdown(pipeline, subject, kpi, by(), edition));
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
    followFigures(addressOf(pipeline, subject, []), edition, (figures) => [total(figures), standing(figures)]),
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
  once(path("pipelines", pipeline, "kpis"), (/** @type {Subjects} */ { subjects, edition }) => {
    const subject = subjects.find(({ name }) => name === subjectName);
    const kpi = subject?.kpis.find(({ name }) => name === kpiName);
    return subject && kpi
      ? explorer(pipeline, subject, kpi, by, edition)
      : empty("There is no such KPI. ", link("See those that there are", pipeline, "kpis"), ".");
  }),
];
