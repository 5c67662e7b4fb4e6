// The page's URL stores the current view, so that reloading, Back and shared links keep it.

import { data, hasBase } from "./data.js";

const DEFAULTS = {
  type: data.defaultType, process: "", thread: "", leak: "", dump: String(data.seconds.length), from: "", to: "",
  view: "top-down", merged: hasBase ? "1" : "", colour: "", theme: "auto", search: "",
  zoom: "", skip: "", frame: "", name: "", sort: hasBase ? "change" : "self", reversed: "", rows: "100", open: "",
};
const UNDO_GROUP_MS = 1000;

export const state = { ...DEFAULTS };
export const UNZOOMED = { zoom: "", skip: "" };
let onChange, lastGroup = null, lastTime = 0;

export function watchState(listener) {
  onChange = listener;
  addEventListener("popstate", readUrl);
  readUrl();
}

/** Update the state and the URL. Quick changes with the same `undoGroup`, as in typing, are one step for Back. */
export function change(changes, undoGroup = null) {
  Object.assign(state, changes);
  const hash = `#${new URLSearchParams(Object.entries(state).filter(([key, value]) => value !== DEFAULTS[key]))}`;
  const isSameStep = undoGroup && undoGroup === lastGroup && Date.now() - lastTime < UNDO_GROUP_MS;
  if (hash !== (location.hash || "#")) history[isSameStep ? "replaceState" : "pushState"](null, "", hash);
  [lastGroup, lastTime] = [undoGroup, Date.now()];
  onChange();
}

export function endUndoGroup() {
  lastGroup = null;
}

function readUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of Object.keys(DEFAULTS)) state[key] = given.get(key) ?? DEFAULTS[key];
  endUndoGroup();
  onChange();
}

export function pathText(names) {
  return names.map((name) => name.toString(36)).join(".");
}

export function pathIn(text) {
  return text ? text.split(".").map((name) => parseInt(name, 36)) : [];
}
