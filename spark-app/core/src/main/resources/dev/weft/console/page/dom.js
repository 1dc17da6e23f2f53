// Elements from data. Text only ever becomes a text node, so no value can become markup.

/** @typedef {Record<string, string | number | boolean | null | ((event: Event) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...flatten(children));
  return element;
}

/** @type {(child: Child) => (Node | string)[]} */
export const flatten = (child) => (Array.isArray(child) ? child.flatMap(flatten) : child ? [child] : []);

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes, ...children: Child[]) => HTMLElementTagNameMap[K]} */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {<K extends keyof SVGElementTagNameMap>(tag: K, attributes?: Attributes, ...children: Child[]) => SVGElementTagNameMap[K]} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(...parts: string[]) => string} */
export const path = (...parts) => parts.map(encodeURIComponent).join("/");

/** @type {(text: Child, ...parts: string[]) => HTMLElement} */
export const link = (text, ...parts) => html("a", { href: `#/${path(...parts)}` }, text);

/** @type {(items: Child[]) => Child} */
export const listed = (items) => items.map((item, index) => [index > 0 && ", ", item]);

/** @type {(state: string) => HTMLElement} */
export const badge = (state) => html("span", { class: `badge ${state}` }, state);

/** @type {(title: Child, ...content: Child[]) => HTMLElement} */
export const section = (title, ...content) => html("section", {}, html("h2", {}, title), content);

/** @type {(...words: Child[]) => HTMLElement} */
export const empty = (...words) => html("p", { class: "empty" }, words);

/** @type {(words: string) => HTMLElement} */
export const problem = (words) => html("p", { class: "problem", role: "alert" }, words);

/** A heading that begins with # stands over numbers. @type {(headings: string[], rows: Child[][]) => HTMLElement} */
export function grid(headings, rows) {
  /** @type {(index: number) => Attributes} */
  const look = (index) => ({ class: headings[index].startsWith("#") && "number" });
  return html(
    "div",
    { class: "card scroll", tabindex: 0 },
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          headings.map((text, index) => html("th", look(index), text.replace(/^[# ]/, ""))),
        ),
      ),
      html(
        "tbody",
        {},
        rows.map((row) =>
          html(
            "tr",
            {},
            row.map((cell, index) => html("td", look(index), cell)),
          ),
        ),
      ),
    ),
  );
}

/** The page's policy forbids style attributes. @type {(kind: string, from: number, share: number) => HTMLElement} */
export function bar(kind, from, share) {
  const filled = html("span", { class: kind });
  filled.style.marginLeft = `${100 * from}%`;
  filled.style.width = `${100 * share}%`;
  return html("span", { class: "track" }, filled);
}
