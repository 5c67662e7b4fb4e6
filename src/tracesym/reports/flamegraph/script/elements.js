// DOM helpers. Names reach the page only as text nodes or through fillText, never as HTML.

export function element(id) {
  return document.getElementById(id);
}

export function make(tag, children = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function row(cells) {
  return make("tr", cells.map((cell) => make("td", [cell])));
}

export function button(text, onclick) {
  return make("button", [text], { type: "button", title: text, onclick });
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
