// Chooses the page by the address after #, which is /PIPELINE/PAGE/….
import { empty, flatten, html, link, path } from "./dom.js";
import { graphPage } from "./graph.js";
import { kpiPage, kpisPage } from "./kpis.js";
import { runPage, runsPage } from "./runs.js";
import { ask, explain, hasToken, keepToken, Refusal } from "./server.js";
import { tablePage } from "./table.js";

const RETRY_MILLIS = 4000;
const PAGES = { tables: "Pipeline", runs: "Runs", kpis: "KPIs" };
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));

function tokenForm() {
  const field = html("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  /** @type {(event: Event) => void} */
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(field.value.trim());
    show();
  };
  return [
    html("h1", {}, "Enter the token"),
    html(
      "p",
      { class: "lead" },
      hasToken() && "That token is not this server's. ",
      "Open the link that weft serve printed, or enter the value of WEFT_TOKEN.",
    ),
    html("form", { class: "card fields", onsubmit }, html("label", {}, "Token", field), html("button", { class: "primary" }, "Open")),
  ];
}

/** @type {(pipelines: string[], pipeline: string, page: string) => void} */
function drawNavigation(pipelines, pipeline, page) {
  const choice = html(
    "select",
    { "aria-label": "Pipeline", onchange: () => (location.hash = `#/${path(choice.value, page)}`) },
    pipelines.map((name) => html("option", { selected: name === pipeline, value: name }, name)),
  );
  const links = Object.entries(PAGES).map(([key, text]) => {
    const item = link(text, pipeline, key);
    if (key === page) item.setAttribute("aria-current", "page");
    return item;
  });
  nav.replaceChildren(...links, ...(pipelines.length > 1 ? [choice] : []));
}

/** @type {(pipelines: string[]) => Child} */
function page(pipelines) {
  const [pipeline = pipelines[0], kind = "tables", ...rest] = location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
  drawNavigation(pipelines, pipeline, kind);
  document.title = [rest[1] ?? rest[0] ?? kind, pipeline, "Weft"].join(" · ");
  if (kind === "tables") return rest.length ? tablePage(pipeline, rest[0]) : graphPage(pipeline);
  if (kind === "runs") return rest.length ? runPage(pipeline, rest[0]) : runsPage(pipeline);
  if (kind === "kpis") return rest.length ? kpiPage(pipeline, rest[0], rest[1], rest.slice(2)) : kpisPage(pipeline);
  return empty("There is no such page. Choose one above.");
}

async function show() {
  if (location.hash.startsWith("#token=")) {
    keepToken(location.hash.slice("#token=".length));
    history.replaceState(null, "", location.pathname);
  }
  try {
    const content = hasToken() ? page((await (await ask("pipelines")).json()).pipelines) : tokenForm();
    main.replaceChildren(...flatten(content));
  } catch (error) {
    const status = error instanceof Refusal ? error.status : null;
    main.replaceChildren(...flatten(status === 401 ? tokenForm() : explain(error)));
    if (status === 0) setTimeout(show, RETRY_MILLIS);
  }
  scrollTo(0, 0);
  (main.querySelector("input[type=password][required]") instanceof HTMLElement ? main.querySelector("input") : main)?.focus({
    preventScroll: true,
  });
}

addEventListener("hashchange", show);
show();
