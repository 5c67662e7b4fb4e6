// The page's URL stores the current view, so that reloading, Back and shared links keep it.

import { data, hasBase } from "./data.js";

const DEFAULTS = {
  type: data.defaultType, process: "", thread: "", leak: "", dump: String(data.seconds.length), from: "", to: "",
  view: "top-down", merged: hasBase ? "1" : "", colour: "", theme: "auto", search: "",
  zoom: "", skip: "", frame: "", name: "", sort: hasBase ? "change" : "self", reversed: "", rows: "100", open: "",
};
const LONGEST_PAUSE_IN_A_RUN = 1000;

export const state = { ...DEFAULTS };
export const UNZOOMED = { zoom: "", skip: "" };
let onChange, lastRun = null, lastTime = 0;

export function watchState(listener) {
  onChange = listener;
  addEventListener("popstate", readUrl);
  readUrl();
}

/** Update the state and the URL. Quick changes with the same `run`, as in typing, are one step for Back. */
export function change(changes, run = null) {
  Object.assign(state, changes);
  const hash = `#${new URLSearchParams(Object.entries(state).filter(([key, value]) => value !== DEFAULTS[key]))}`;
  const isSameStep = run && run === lastRun && Date.now() - lastTime < LONGEST_PAUSE_IN_A_RUN;
  if (hash !== (location.hash || "#")) history[isSameStep ? "replaceState" : "pushState"](null, "", hash);
  [lastRun, lastTime] = [run, Date.now()];
  onChange();
}

export function endRun() {
  lastRun = null;
}

function readUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of Object.keys(DEFAULTS)) state[key] = given.get(key) ?? DEFAULTS[key];
  endRun();
  onChange();
}

export function pathText(names) {
  return names.map((name) => name.toString(36)).join(".");
}

export function pathIn(text) {
  return text ? text.split(".").map((name) => parseInt(name, 36)) : [];
}
