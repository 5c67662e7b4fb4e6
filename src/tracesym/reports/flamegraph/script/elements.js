// DOM helpers. Names reach the page only as text nodes or through fillText, never as HTML.

import { sparkline } from "./words.js";

export function element(id) {
  return document.getElementById(id);
}

export function make(tag, children = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function row(cells, properties = {}) {
  return make("tr", cells.map((cell) => make("td", [cell])), properties);
}

export function button(text, onclick) {
  return make("button", [make("bdi", [text])], { type: "button", title: text, onclick });
}

/** Return a rounded figure that keeps its exact value, and shows it on hover. */
export function figure(text, value) {
  return make("data", [text], { value, title: value.toLocaleString("en") });
}

export function historyOf(values) {
  return make("span", [sparkline(values)], { className: "history" });
}

export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

export function blankCanvas(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
