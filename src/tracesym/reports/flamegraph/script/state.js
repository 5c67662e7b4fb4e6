// The page's URL stores the current view, so that reloading, Back and shared links keep it.

import { data, hasBase } from "./data.js";

const DEFAULTS = {
  type: data.defaultType, process: "", thread: "", dump: String(data.seconds.length), from: "", to: "",
  view: "top-down", merged: hasBase ? "1" : "", theme: "auto", search: "", zoom: "", frame: "", name: "",
  sort: hasBase ? "change" : "self", reversed: "",
};

export const state = { ...DEFAULTS };
let onChange;

export function watchState(listener) {
  onChange = listener;
  addEventListener("popstate", readUrl);
  readUrl();
}

/** Update the state and the URL. With `isStep`, add a history entry that Back can undo. */
export function change(changes, { isStep = true } = {}) {
  Object.assign(state, changes);
  const hash = `#${new URLSearchParams(Object.entries(state).filter(([key, value]) => value !== DEFAULTS[key]))}`;
  if (hash !== (location.hash || "#")) history[isStep ? "pushState" : "replaceState"](null, "", hash);
  onChange();
}

function readUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of Object.keys(DEFAULTS)) state[key] = given.get(key) ?? DEFAULTS[key];
  onChange();
}

export function pathText(names) {
  return names.map((name) => name.toString(36)).join(".");
}

export function pathIn(text) {
  return text ? text.split(".").map((name) => parseInt(name, 36)) : [];
}

/** Return the time in seconds at which a step of the time axis starts. */
export function secondsAt(step) {
  const [first, last, count] = data.seconds;
  return first + (last - first) * step / count;
}

/** Return the selected sample type, owners and steps. Values from the URL may be invalid. */
export function selection() {
  const type = data.sampleTypes.find(({ name }) => name === state.type) ?? data.sampleTypes.at(-1);
  const isChosenOwner = data.owners.map(({ process, thread }) =>
    (!state.process || process === state.process) && (!state.thread || thread === state.thread));
  let firstStep = 0, lastStep = Infinity;
  if (data.axis === "dumps") lastStep = Number(state.dump) || data.seconds.length;
  if (data.axis === "time") {
    const [first, last, count] = data.seconds, stepAt = (text) => Math.round((Number(text) - first) / (last - first) * count);
    if (state.from) firstStep = stepAt(state.from) || 0;
    if (state.to) lastStep = stepAt(state.to) - 1;
  }
  return { type, isChosenOwner, firstStep, lastStep };
}
