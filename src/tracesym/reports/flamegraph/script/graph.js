// The layout and drawing of the boxes, and their mouse and keyboard handlers.

import { isOwner } from "./calls.js";
import { hasBase, sites } from "./data.js";
import { blankCanvas, element, themeColour } from "./elements.js";
import { change, pathText } from "./state.js";
import { describe, nameOf, placeOf } from "./words.js";

const ROW_HEIGHT = 18, NARROWEST = 1, LEGIBLE = 24, LINES_IN_TIP = 4;
const HUES = [34, 95, 14, 190, 52, 150];
const scroller = element("scroller"), tip = element("tip");

let shown; // The current view from main.js: the boxes, the search and the sample type.
let levels = [];

export function showGraph(view) {
  const hasMoved = pathText(view.zoomed.path) !== pathText(shown?.zoomed.path ?? [])
    || view.root.graph.isBottomUp !== shown?.root.graph.isBottomUp;
  const hasNewFrame = view.selected && view.selected !== shown?.selected;
  shown = view;
  layOut();
  if (hasMoved) scroller.scrollTop = (view.zoomed.depth - 4) * ROW_HEIGHT;
  if (hasNewFrame) scrollToRow(view.selected.depth);
  draw();
}

/** Select a box, and zoom just enough to make it visible. */
export function reveal(box, options) {
  let zoomed = box.isWithin(shown.zoomed) || shown.zoomed.isWithin(box) ? shown.zoomed : shown.root;
  if (scroller.clientWidth * box.size / zoomed.size < LEGIBLE) {
    for (zoomed = box; scroller.clientWidth * box.size / zoomed.parent.size >= LEGIBLE;) zoomed = zoomed.parent;
  }
  change({ frame: pathText(box.path), name: "", zoom: pathText(zoomed.path) }, options);
}

function zoomTo(box) {
  if (box) change({ zoom: pathText(box.path), frame: pathText(box.path), name: "" });
}

function layOut() {
  const { zoomed } = shown, width = scroller.clientWidth;
  levels = [];
  for (let box = zoomed.parent; box; box = box.parent) levels[box.depth] = [{ box, x: 0, width }];
  for (let level = [{ box: zoomed, x: 0, width }]; level.length;) {
    levels.push(level);
    level = level.flatMap(({ box: parent, x }) => parent.children.flatMap((box) => {
      const placed = { box, x, width: width * box.size / zoomed.size };
      x += placed.width;
      return placed.width >= NARROWEST ? [placed] : [];
    }));
  }
  element("extent").style.height = `${levels.length * ROW_HEIGHT}px`;
}

function scrollToRow(depth) {
  const top = depth * ROW_HEIGHT;
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + 2 * ROW_HEIGHT - scroller.clientHeight));
}

function draw() {
  tip.hidden = true;
  const { clientWidth, clientHeight, scrollTop } = scroller, { zoomed, selected, search } = shown;
  const height = Math.min(clientHeight, levels.length * ROW_HEIGHT);
  const context = blankCanvas(element("graph"), clientWidth, height);
  element("graph").style.cssText = `width: ${clientWidth}px; height: ${height}px`;
  context.font = "12px ui-monospace, Menlo, Consolas, monospace";
  const letterWidth = context.measureText("m").width, ink = themeColour("text"), accent = themeColour("accent");
  const first = Math.floor(scrollTop / ROW_HEIGHT);
  for (const { box, x, width } of levels.slice(first, first + clientHeight / ROW_HEIGHT + 2).flat()) {
    const y = box.depth * ROW_HEIGHT - scrollTop, isMatch = search?.matches(box);
    // A search match keeps its colour, which may show growth, and the other boxes fade.
    context.globalAlpha = search?.hasAny && !isMatch ? 0.25 : box.depth < zoomed.depth ? 0.55 : 1;
    context.fillStyle = colourOf(box);
    context.fillRect(x, y, Math.max(width - 1, 0.6), ROW_HEIGHT - 1);
    context.globalAlpha = Math.min(1, context.globalAlpha + 0.45);
    context.fillStyle = ink;
    const room = Math.floor((width - 7) / letterWidth), name = room > 2 ? nameOf(box.site) : "";
    if (name) context.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, x + 3, y + 13);
    if (box === selected || isMatch) {
      Object.assign(context, { strokeStyle: box === selected ? accent : ink, lineWidth: box === selected ? 3 : 1 });
      context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 0), ROW_HEIGHT - 2);
    }
  }
}

function colourOf(box) {
  const isDark = document.documentElement.classList.contains("dark");
  const colour = (hue, saturation, depth) => `hsl(${hue} ${saturation * (isDark ? 0.7 : 1)}% ${isDark ? 22 + depth / 2 : 90 - depth}%)`;
  if (hasBase || box.now < 0) {
    const growth = (box.now - box.old) / (box.size || 1);
    return colour(growth > 0 ? 4 : 216, growth ? 85 : 0, 28 * Math.sqrt(Math.abs(growth)));
  }
  if (!box.parent || isOwner(box.nodes[0])) return colour(215, 15, 6);
  return colour(HUES[sites.library[box.site] % HUES.length], 75, 10 + box.name * 5 % 13);
}

function boxAt({ offsetX, offsetY }) {
  const level = levels[Math.floor((offsetY + scroller.scrollTop) / ROW_HEIGHT)];
  return level?.find(({ x, width }) => x <= offsetX && offsetX < x + width)?.box;
}

function showTip(event) {
  const box = boxAt(event);
  tip.hidden = !box;
  if (!box) return;
  const { type, root } = shown, { lines } = box;
  const places = lines.slice(0, LINES_IN_TIP).map((line) => (lines.length > 1 ? `${describe(line, type)} at ` : "") + placeOf(line.site));
  if (lines.length > LINES_IN_TIP) places.push(`and ${lines.length - LINES_IN_TIP} more`);
  tip.textContent = [nameOf(box.site), describe(box, type, root.now), ...places].join("\n");
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${Math.max(0, Math.min(event.clientY + 16, innerHeight - tip.offsetHeight))}px`;
}

function move(event) {
  const box = shown.selected ?? shown.zoomed, siblings = box.parent?.children ?? [box];
  const targets = new Map([
    ["ArrowUp", box.parent], ["ArrowDown", box.children[0]],
    ["ArrowLeft", siblings[siblings.indexOf(box) - 1]], ["ArrowRight", siblings[siblings.indexOf(box) + 1]],
  ]);
  if (event.key === "Enter") zoomTo(box);
  if (!targets.has(event.key) || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (targets.get(event.key)) reveal(targets.get(event.key), { isStep: false });
}

scroller.onscroll = draw;
scroller.onkeydown = move;
element("graph").onclick = (event) => zoomTo(boxAt(event));
element("graph").onmousemove = showTip;
element("graph").onmouseleave = () => { tip.hidden = true; };
new ResizeObserver(() => shown && showGraph(shown)).observe(scroller);
