// Questions to the server, and parts of the page that follow their answers.
import { flatten, html, problem } from "./dom.js";

const TOKEN = "weft-token";
const BUSY_MILLIS = 1000;
const CALM_MILLIS = 4000;

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** It lasts as long as the tab. @type {(token: string) => void} */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** With a body it is a POST. @type {(address: string, body?: object) => Promise<Response>} */
export async function ask(address, body) {
  const response = await fetch(`api/${address}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Refusal(0, "Weft does not answer.\nCheck that weft serve is running. This page tries again by itself.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refusal(response.status, answer.error ?? response.statusText);
}

/** @type {(error: unknown) => HTMLElement} */
export const explain = (error) => problem(error instanceof Error ? error.message : String(error));

/**
 * A part that holds controls, and so is drawn only once. It asks until it has an answer.
 * @template T
 * @param {string} address
 * @param {(answer: T) => Child} draw
 */
export function once(address, draw) {
  const region = html("div", {}, html("p", { class: "empty", role: "status" }, "Loading…"));
  async function look() {
    try {
      replace(region, draw(await (await ask(address)).json()));
    } catch (error) {
      replace(region, explain(error));
      setTimeout(() => region.isConnected && look(), CALM_MILLIS);
    }
  }
  look();
  return region;
}

/** Keeps the keyboard's place and what is scrolled. @type {(region: HTMLElement, content: Child) => void} */
function replace(region, content) {
  const stops = () => /** @type {HTMLElement[]} */ ([...region.querySelectorAll("a, button, [tabindex]")]);
  const focused = stops().findIndex((stop) => stop === document.activeElement);
  const scrolled = [...region.querySelectorAll(".scroll")].map((part) => [part.scrollLeft, part.scrollTop]);
  region.replaceChildren(...flatten(content));
  region.querySelectorAll(".scroll").forEach((part, index) => part.scrollTo(scrolled[index]?.[0] ?? 0, scrolled[index]?.[1] ?? 0));
  stops()[focused]?.focus({ preventScroll: true });
}

/**
 * A part of the page that is drawn anew when its answer changes, for as long as it is shown.
 * @template T
 * @param {string} address
 * @param {(answer: T) => Child} draw
 */
export function follow(address, draw) {
  const region = html("div", { "aria-busy": "true" }, html("p", { class: "empty", role: "status" }, "Loading…"));
  let shown = "";
  async function look() {
    let text;
    try {
      text = await (await ask(address)).text();
      // The minute is part of it, since the page says how long ago things were.
      const signature = text + new Date().getMinutes();
      if (signature !== shown) {
        const answer = JSON.parse(text);
        replace(region, [draw(answer), answer.refreshing && html("p", { class: "updating", role: "status" }, "Updating…")]);
      }
      shown = signature;
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) dispatchEvent(new Event("hashchange"));
      if (shown !== String(error)) replace(region, explain(error));
      shown = String(error);
    }
    region.removeAttribute("aria-busy");
    wait(/"refreshing":true|"status":"running"/.test(text ?? "") ? BUSY_MILLIS : CALM_MILLIS);
  }
  /** @type {(millis: number) => void} */
  const wait = (millis) => {
    setTimeout(() => region.isConnected && (document.hidden ? wait(BUSY_MILLIS) : look()), millis);
  };
  look();
  return region;
}
