// The wording of amounts, names and times.

import { KERNEL, data, hasBase, sites } from "./data.js";
import { state } from "./state.js";

const SCALES = new Map([
  ["bytes", [1024, "B", "KB", "MB", "GB", "TB"]],
  ["nanoseconds", [1000, "ns", "µs", "ms", "s"]],
]);
const VALUE_NAMES = new Map([
  ["inuse_space", "live bytes"], ["inuse_objects", "live allocations"],
  ["alloc_space", "bytes ever allocated"], ["alloc_objects", "allocations ever made"],
  ["space", "live bytes"], ["objects", "live objects"], ["cpu", "CPU time"], ["off-cpu", "time off the CPU"],
  ["wall", "wall time"], ["running", "time running"], ["runnable", "time waiting for a CPU"],
  ["sleeping", "time sleeping"], ["blocked", "time blocked"],
]);
const BARS = "▁▂▃▄▅▆▇█", MOST_BARS = 12;

/** The words for the things that this kind of profile has. */
export const terms = {
  function: { plural: "functions", stacks: "stacks", self: "self", total: "total", callers: "Callers", callees: "Callees" },
  slice: { plural: "slices", stacks: "stacks", self: "self", total: "total", callers: "Inside", callees: "Contains" },
  class: { plural: "classes", stacks: "paths", self: "own", total: data.isByDominators ? "retained" : "held", callers: "Held by", callees: "Holds" },
}[data.noun];

export function capitalized(text) {
  return text[0].toUpperCase() + text.slice(1);
}

export function counted(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

export function valueName(type) {
  return VALUE_NAMES.get(type.meaning) ?? type.name;
}

/** Return a value's name for the start of a sentence. A recording's own name for it keeps its case. */
export function valueTitle(type) {
  return VALUE_NAMES.has(type.meaning) || type.name === "samples" ? capitalized(valueName(type)) : type.name;
}

export function amount(value, { name, unit }) {
  if (!SCALES.has(unit)) {
    const noun = unit !== "count" ? unit : /objects$| count$/.test(name) ? "objects" : /^[a-z]+s$/.test(name) ? name : "events";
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
export function describe(cost, type, whole) {
  const { now, old } = cost, isNarrowed = state.process || state.thread || state.leak || state.from || state.to;
  if (hasBase) return `${amount(now, type)}, was ${amount(old, type)} (${isNoise(cost) ? "~" : ""}${signed(now - old, type)})`;
  return amount(now, type) + (whole ? ` (${(100 * now / whole).toFixed(1)}% of ${isNarrowed ? "the selection" : "all"})` : "");
}

/** Return whether sampling alone would often change a cost this much, by the rule of `tracesym diff`. */
export function isNoise({ now, old, variance }) {
  return now !== old && Math.abs(now - old) <= 2 * Math.sqrt(variance);
}

export function sparkline(values) {
  const width = Math.min(values.length, MOST_BARS), low = Math.min(0, ...values), span = Math.max(...values) - low || 1;
  const shown = Array.from({ length: width }, (_, bar) => values[Math.floor(bar * (values.length - 1) / (width - 1 || 1))]);
  return shown.map((value) => BARS[Math.floor((value - low) * (BARS.length - 1) / span)]).join("");
}

/** Format a time with enough digits to tell the steps of the time axis apart. */
export function seconds(time) {
  const decimals = Math.min(9, Math.max(3, 4 - Math.floor(Math.log10(data.seconds.at(-1) - data.seconds[0]))));
  return `${time.toFixed(decimals)} s`;
}

export function nameOf(site) {
  if (site < 0) return "all";
  const name = data.texts[sites.name[site]];
  return sites.role[site] === KERNEL && !name.startsWith("[kernel") ? `${name} [kernel]` : name;
}

export function placeOf(site) {
  const file = data.texts[sites.file[site]], library = data.texts[sites.library[site]];
  const line = file + (file && sites.line[site] ? `:${sites.line[site]}` : "");
  return [line, library].filter(Boolean).join(" in ");
}
