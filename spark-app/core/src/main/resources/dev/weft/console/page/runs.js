// The list of runs with the form that starts one, and one run's timeline.
import { badge, bar, empty, grid, html, link, listed, path, problem, section } from "./dom.js";
import { ask, explain, follow, once } from "./server.js";
import { count, moment, span } from "./words.js";

/** @type {Record<string, string>} */
const MODES = { full: "rebuilt", incremental: "merged" };
/** @type {Record<string, string>} */
const PATTERNS = { int: "\\s*[+\\-]?\\d+\\s*", decimal: "\\s*[+\\-]?\\d*\\.?\\d+\\s*" };

/** @type {(parameter: Parameter) => HTMLElement} */
function field({ name, type, secret, required, default: usual }) {
  const shared = { name: `:${name}`, required };
  const input =
    type === "bool"
      ? html(
          "select",
          shared,
          html("option", { value: "" }, usual ? `${usual} (default)` : ""),
          html("option", {}, "true"),
          html("option", {}, "false"),
        )
      : html("input", {
          ...shared,
          type: secret ? "password" : type === "date" ? "date" : "text",
          placeholder: usual,
          pattern: PATTERNS[type] ?? null,
        });
  const hint = name === "run_date" ? "default: today" : type === "date" && usual ? `default: ${usual}` : type;
  return html("label", {}, html("span", {}, name, " ", html("span", { class: "muted" }, hint)), input);
}

/** @type {(overview: Overview) => HTMLElement} */
function startForm({ name, parameters }) {
  const answer = html("div", { class: "wide" });
  const form = html(
    "form",
    { class: "card fields" },
    [...parameters, { name: "run_date", type: "date", secret: false, required: false, default: null }].map(field),
    html(
      "label",
      {},
      html("span", {}, "only ", html("span", { class: "muted" }, "tables or layers")),
      html("input", { name: "only", placeholder: "all" }),
    ),
    html("label", { class: "tick" }, html("input", { type: "checkbox", name: "full" }), "Rebuild"),
    html("button", { class: "primary" }, "Start run"),
    answer,
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const values = new FormData(form);
    const given = [...values].filter(([key, value]) => key.startsWith(":") && value !== "").map(([key, value]) => [key.slice(1), value]);
    const only = String(values.get("only"))
      .split(/[\s,]+/)
      .filter(Boolean);
    answer.replaceChildren(html("p", { class: "muted", role: "status" }, "Starting…"));
    try {
      const run = await (
        await ask("runs", { pipeline: name, parameters: Object.fromEntries(given), only, full: values.has("full") })
      ).json();
      location.hash = `#/${path(name, "runs", run.key)}`;
    } catch (error) {
      answer.replaceChildren(explain(error));
    }
  });
  return form;
}

/** @type {(pipeline: string) => Child} */
export function runsPage(pipeline) {
  const starting = once(path("pipelines", pipeline), startForm);
  /** @type {(answer: { runs: Run[], continuous: boolean }) => Child} */
  const draw = ({ runs, continuous }) => {
    starting.hidden = continuous;
    return [
      continuous && html("p", { class: "lead" }, "This server keeps the pipeline running. Most runs that change nothing are not listed."),
      runs.length
        ? grid(
            ["Started", "Status", "#Took", "Tables", "Id"],
            runs.map((run) => [
              link(moment(run.started_at), pipeline, "runs", run.key),
              badge(run.status),
              span(run.seconds),
              run.elsewhere
                ? `in ${run.elsewhere}`
                : listed(Object.entries(run.modes ?? {}).map(([mode, tables]) => `${tables} ${MODES[mode] ?? mode}`)),
              html("code", {}, run.run_id),
            ]),
          )
        : empty("No run is recorded. Start one here, with weft run, or from Airflow."),
    ];
  };
  return [html("h1", {}, "Runs"), starting, section("Latest", follow(`runs?pipeline=${path(pipeline)}`, draw))];
}

/** @type {(step: Step) => string[]} */
function facts({ mode, reason, inserted, updated, deleted, tasks }) {
  const changes = mode === "full" ? count(inserted, "row") : `${inserted} inserted, ${updated} updated, ${deleted} deleted`;
  return [
    mode === "failed" ? "" : reason,
    mode in MODES ? changes : "",
    tasks && tasks.slowest_seconds >= 1 ? `slowest task ${span(tasks.slowest_seconds)}, median ${span(tasks.median_seconds)}` : "",
    tasks?.retries ? `${count(tasks.retries, "task")} retried` : "",
    tasks?.speculative_copies ? `${count(tasks.speculative_copies, "task")} raced by a copy` : "",
  ].filter(Boolean);
}

/** @type {(run: Run) => HTMLElement} */
function timeline(run) {
  const whole = Math.max(0.001, ...run.tables.map((step) => step.start_seconds + step.seconds));
  return html(
    "ol",
    { class: "card timeline" },
    run.tables
      .filter((step) => step.reason !== "not in --only")
      .map((step) =>
        html(
          "li",
          {},
          link(`${step.layer}.${step.name}`, run.pipeline, "tables", step.name),
          html("span", { class: `badge ${step.mode}` }, MODES[step.mode] ?? step.mode),
          bar(step.mode, step.start_seconds / whole, step.seconds / whole),
          html("span", { class: "number" }, step.mode !== "waiting" && step.mode !== "skipped" && span(step.seconds)),
          html(
            "span",
            { class: "facts" },
            facts(step).join(" · "),
            step.notes.map((note) => html("span", { class: "note" }, note)),
          ),
        ),
      ),
  );
}

/** @type {(pipeline: string, key: string) => Child} */
export function runPage(pipeline, key) {
  const answer = html("div");
  const stop = () => {
    answer.replaceChildren(
      html("p", { class: "muted", role: "status" }, "Stopping. A table that is not finished keeps its previous version."),
    );
    ask(path("runs", key, "stop"), {}).catch((error) => answer.replaceChildren(explain(error)));
  };
  /** @type {(run: Run) => Child} */
  const draw = (run) => {
    const failures = [...run.tables, ...run.published, ...run.scripts].filter(
      (step) => ("mode" in step ? step.mode : step.status) === "failed",
    );
    if (run.status !== "running") answer.replaceChildren();
    return [
      html(
        "p",
        { class: "lead" },
        badge(run.status),
        ` Started ${moment(run.started_at)}, ${run.status === "running" ? "going for" : "took"} ${span(run.seconds)}. `,
        run.stoppable && html("button", { onclick: stop }, "Stop run"),
      ),
      html(
        "p",
        { class: "muted" },
        listed([["id", run.run_id], ...Object.entries(run.parameters)].map(([name, value]) => [`${name} `, html("code", {}, value)])),
      ),
      run.status !== "cancelled" && [...new Set([run.error ?? "", ...failures.map((step) => step.reason)])].filter(Boolean).map(problem),
      run.elsewhere && empty(`It runs in ${run.elsewhere}. Its tables are shown here when it has ended.`),
      run.tables.length > 0 &&
        section(
          "Timeline",
          timeline(run),
          run.estimated_starts && html("p", { class: "muted" }, "From the run's record: each table is placed where its last input ended."),
        ),
      run.scripts.length > 0 &&
        section(
          "Scripts",
          grid(
            ["Script", "Status", "#Took", "Output"],
            run.scripts.map((step) => [
              step.name,
              badge(step.status),
              span(step.seconds),
              html("code", { class: "line" }, step.output.join("\n")),
            ]),
          ),
        ),
      run.published.length > 0 &&
        section(
          "Published",
          grid(
            ["Table", "To", "How", "#Written", "#Removed"],
            run.published.map((step) => [step.name, step.to, badge(step.mode), String(step.written), String(step.removed)]),
          ),
        ),
    ];
  };
  return [html("h1", {}, `A run of ${pipeline}`), follow(`${path("runs", key)}?pipeline=${path(pipeline)}`, draw), answer];
}
