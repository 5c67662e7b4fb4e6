// The formatting of amounts and names for display.

import { KERNEL, data, hasBase, sites } from "./data.js";

const SCALES = new Map([
  ["bytes", [1024, "B", "KB", "MB", "GB", "TB"]],
  ["nanoseconds", [1000, "ns", "µs", "ms", "s"]],
]);

export function amount(value, { name, unit }) {
  if (!SCALES.has(unit)) {
    const noun = unit !== "count" ? unit : /objects|count$/.test(name) ? "objects" : /^[a-z]+s$/.test(name) ? name : "events";
    return `${value.toLocaleString("en")} ${Math.abs(value) === 1 ? noun.replace(/^(object|sample|event)s$/, "$1") : noun}`;
  }
  const [step, ...units] = SCALES.get(unit);
  for (; Math.abs(value) >= step && units.length > 1; units.shift()) value /= step;
  return `${Number(value.toPrecision(4))} ${units[0]}`;
}

export function signed(value, type) {
  return (value > 0 ? "+" : "") + amount(value, type);
}

/** Format a `{ now, old }` cost, with its base if there is one, or else its share of `whole`. */
export function describe({ now, old }, type, whole) {
  if (hasBase) return `${amount(now, type)}, was ${amount(old, type)} (${signed(now - old, type)})`;
  return amount(now, type) + (whole ? ` (${(100 * now / whole).toFixed(1)}%)` : "");
}

export function nameOf(site) {
  return site < 0 ? "all" : data.texts[sites.name[site]] + (sites.role[site] === KERNEL ? " [kernel]" : "");
}

export function placeOf(site) {
  const file = data.texts[sites.file[site]], library = data.texts[sites.library[site]];
  return file ? `${file}${sites.line[site] ? `:${sites.line[site]}` : ""} in ${library}` : library;
}
