// A KPI over time. Nothing is added up here: each point is a figure that the server computed.
import { html } from "./dom.js";
import { figure } from "./words.js";

const COLOURS = ["#3b6fe0", "#e07b1a", "#1f9d6b", "#c4459b", "#8a63d2", "#1aa3b8", "#b89a00", "#d64545"];
const HEIGHT = 300;

/** A time without a zone is drawn as it is written. @type {(text: string) => number} */
const secondsOf = (text) => Date.parse(text.length > 10 ? `${text.replace(" ", "T")}Z` : text) / 1000;

/**
 * The rows' first column is a time; with two groups, the second makes the lines.
 * @type {(rows: Rows["rows"], groups: number, column: number, kpi: Kpi) => HTMLElement}
 */
export function trend(rows, groups, column, kpi) {
  const dated = rows.filter((row) => row[0] !== null);
  const labels = [...new Set(dated.map((row) => String(row[0])))];
  /** @type {Map<string | null, (number | null)[]>} */
  const lines = new Map();
  for (const row of dated) {
    const name = groups > 1 ? row[1] : kpi.name;
    const line = lines.get(name) ?? labels.map(() => null);
    line[labels.indexOf(String(row[0]))] = row[column] === null ? null : Number(row[column]);
    lines.set(name, line);
  }
  /** @type {(line: (number | null)[]) => number} */
  const peak = (line) => Math.max(...line.map((value) => Math.abs(value ?? 0)));
  const drawn = [...lines].sort((one, other) => peak(other[1]) - peak(one[1])).slice(0, COLOURS.length);
  const look = getComputedStyle(document.body);
  const axis = {
    stroke: () => look.getPropertyValue("--muted"),
    grid: { stroke: () => look.getPropertyValue("--line"), width: 1 },
    ticks: { show: false },
  };
  const short = new Intl.NumberFormat("en", {
    notation: "compact",
    maximumSignificantDigits: 3,
    style: kpi.unit === "percent" ? "percent" : "decimal",
  });
  const frame = html("div", { role: "img", "aria-label": `${kpi.name} over time; the table below has the figures` });
  const plot = new uPlot(
    {
      width: 600,
      height: HEIGHT,
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "UTC"),
      scales: { y: { range: (_, least, most) => uPlot.rangeNum(Math.min(0, least), Math.max(0, most), 0.1, true) } },
      axes: [axis, { ...axis, size: 56, values: (_, ticks) => ticks.map((tick) => short.format(tick)) }],
      series: [
        { label: "at", value: (_, __, ___, index) => (index === null ? "–" : labels[index]) },
        ...drawn.map(([name], index) => ({
          label: name ?? "NULL",
          stroke: COLOURS[index],
          width: 2,
          /** @type {(plot: unknown, value: number | null) => string} */
          value: (_, value) => (value === null ? "–" : figure(String(value), true, kpi.unit)),
        })),
      ],
    },
    [labels.map(secondsOf), ...drawn.map(([, line]) => line)],
    frame,
  );
  const resizing = new ResizeObserver(() => {
    if (frame.isConnected) return plot.setSize({ width: frame.clientWidth, height: HEIGHT });
    resizing.disconnect();
    plot.destroy();
  });
  resizing.observe(frame);
  return html(
    "figure",
    { class: "card chart" },
    frame,
    lines.size > drawn.length && html("figcaption", {}, `The ${drawn.length} highest of ${lines.size} lines are drawn.`),
    dated.length < rows.length && html("figcaption", {}, "Rows without a date are only in the table."),
  );
}
