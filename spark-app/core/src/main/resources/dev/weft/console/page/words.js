// Numbers and times as people read them.

/** @type {(count: number, noun: string) => string} */
export const count = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(seconds: number) => string} */
export function span(seconds) {
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** @type {(time: string) => string} */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 120 ? "just now" : `${span(seconds)} ago`;
}

/** @type {(time: string) => string} */
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @type {(name: string) => string} */
export const title = (name) => name.replaceAll("_", " ");

/** Formats the text itself, so that a long decimal keeps its digits. @type {(value: string | null, isNumber: boolean, unit: string | null) => string} */
export function figure(value, isNumber, unit) {
  if (value === null) return "no value";
  if (!isNumber) return value;
  const exact = /** @type {`${number}`} */ (value);
  const size = Math.abs(Number(value));
  if (unit === "percent") {
    const digits = size > 0 && size < 0.001 ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
    return new Intl.NumberFormat("en", { style: "percent", ...digits }).format(exact);
  }
  const digits =
    size > 0 && size < 1
      ? { maximumSignificantDigits: 3 }
      : { minimumFractionDigits: value.includes(".") ? 2 : 0, maximumFractionDigits: 2 };
  return new Intl.NumberFormat("en", digits).format(exact) + (unit ? ` ${unit}` : "");
}
