// The layout and drawing of the boxes, and their mouse handlers.

import { data } from "./data.js";
import { blankCanvas, element, themeColour } from "./elements.js";
import { change, pathText } from "./state.js";
import { counted, describe, nameOf, placeOf } from "./words.js";

const ROW_HEIGHT = 18, NARROWEST = 2, LEGIBLE = 24, LINES_IN_TIP = 4, UNDERLINE = 2, ROWS_AHEAD = 8;
const scroller = element("scroller"), tip = element("tip");

let shown; // The current view from main.js.
let levels = []; // The placed boxes of each row, down to just below the rows in sight.

export function showGraph(view) {
  const before = shown, { zoomed, selected } = shown = view, width = scroller.clientWidth;
  const isNew = (key) => String(view[key]?.path) !== String(before?.[key]?.path);
  levels = [];
  for (let box = zoomed; box; box = box.parent) levels[box.depth] = [{ box, x: 0, width }];
  const depth = selected && isNew("selected") ? selected.depth : isNew("zoomed") ? zoomed.depth : null;
  // The graph scrolls only if it must, so that the box under the pointer stays there.
  const top = depth * ROW_HEIGHT, isInSight = scroller.scrollTop <= top && top + ROW_HEIGHT <= scroller.scrollTop + scroller.clientHeight;
  let scrollTop = depth === null || isInSight ? scroller.scrollTop : Math.max(0, top - scroller.clientHeight / 2);
  layOut(scrollTop);
  if (scrollTop >= levels.length * ROW_HEIGHT) layOut(scrollTop = Math.max(0, zoomed.depth - 4) * ROW_HEIGHT);
  scroller.scrollTop = scrollTop;
  draw();
}

/** Select a box, and zoom just enough to make it visible. */
export function reveal(box, undoGroup) {
  let { zoomed, skipped } = shown;
  if (!shown.shows(box)) [zoomed, skipped] = [shown.root, 0];
  const widthIn = (size) => scroller.clientWidth * box.size / size;
  if (widthIn(skipped ? shown.focus.size : zoomed.size) < LEGIBLE) {
    for ([zoomed, skipped] = [box, 0]; widthIn(zoomed.parent.size) >= LEGIBLE;) zoomed = zoomed.parent;
  }
  change({ frame: pathText(box.path), name: "", zoom: pathText(zoomed.path), skip: skipped ? String(skipped) : "" }, undoGroup);
}

/** Zoom to a box. If `skipped` is not 0, zoom to the box's children after the first `skipped`. */
export function zoomTo(box, skipped = 0) {
  change({ zoom: pathText(box.path), skip: skipped ? String(skipped) : "", frame: pathText(box.path), name: "" });
}

function layOut(scrollTop) {
  const wanted = (scrollTop + scroller.clientHeight) / ROW_HEIGHT + ROWS_AHEAD;
  while (levels.length < wanted && levels.at(-1).length) levels.push(levels.at(-1).flatMap(placeChildren));
  element("extent").style.height = `${Math.max(levels.length * ROW_HEIGHT, scrollTop + scroller.clientHeight)}px`;
}

/** Place a box's children. Those that are too narrow to draw share one box, which has a `count`. */
function placeChildren({ box: parent, x, count }) {
  if (count) return [];
  const scale = scroller.clientWidth / shown.focus.size, { children } = parent, placed = [];
  const first = parent === shown.zoomed ? shown.skipped : 0;
  let index = first;
  for (; index < children.length && (children[index].size * scale >= NARROWEST || (index === first && parent === shown.zoomed)); index++) {
    placed.push({ box: children[index], x, width: children[index].size * scale });
    x += placed.at(-1).width;
  }
  const rest = { box: parent, x, skipped: index, count: children.length - index, width: 0 };
  for (const child of children.slice(index)) rest.width += child.size * scale;
  return rest.width >= NARROWEST ? [...placed, rest] : placed;
}

function draw() {
  tip.hidden = true;
  const { clientWidth, clientHeight, scrollTop } = scroller, { zoomed, selected, selectedName, search, colours } = shown;
  const context = blankCanvas(element("graph"), clientWidth, clientHeight);
  element("graph").style.cssText = `width: ${clientWidth}px; height: ${clientHeight}px`;
  context.font = "12px ui-monospace, Menlo, Consolas, monospace";
  const letterWidth = context.measureText("m").width, [ink, accent, leak] = ["text", "accent", "leak"].map(themeColour);
  const first = Math.floor(scrollTop / ROW_HEIGHT);
  levels.slice(first, first + clientHeight / ROW_HEIGHT + 2).forEach((level, row) => {
    const y = (first + row) * ROW_HEIGHT - scrollTop;
    for (const { box, x, width, count } of level) {
      const isMatch = !count && search?.matches(box), inner = Math.max(width - 1, 0.6);
      const { parts, leakShare } = count ? { parts: [[1, colours.neutral]], leakShare: 0 } : colours.of(box);
      // A search match keeps its colour, which may show growth, and the other boxes fade.
      context.globalAlpha = search?.hasAny && !isMatch ? 0.25 : box.depth < zoomed.depth ? 0.55 : 1;
      let left = x;
      for (const [share, colour] of parts) {
        context.fillStyle = colour;
        context.fillRect(left, y, inner * share, ROW_HEIGHT - 1);
        left += inner * share;
      }
      context.fillStyle = leak;
      if (leakShare) context.fillRect(x, y + ROW_HEIGHT - 1 - UNDERLINE, Math.max(inner * leakShare, 1), UNDERLINE);
      context.globalAlpha = Math.min(1, context.globalAlpha + 0.45);
      context.fillStyle = ink;
      const room = Math.floor((width - 7) / letterWidth);
      if (room > 2) context.fillText(count ? cut(`${count.toLocaleString("en")} smaller`, room) : label(nameOf(box.site), room), x + 3, y + 12);
      const isChosen = !count && (box === selected || (box.parent && box.name === selectedName));
      if (isChosen || isMatch) {
        Object.assign(context, { strokeStyle: isChosen ? accent : ink, lineWidth: box === selected ? 3 : 1 });
        context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 0), ROW_HEIGHT - 2);
      }
    }
  });
}

function cut(text, room) {
  return text.length > room ? `${text.slice(0, room - 1)}…` : text;
}

/** Fit a name to a box. A class's own name comes last, so its package is cut instead. */
function label(name, room) {
  if (data.noun !== "class" || name.length <= room) return cut(name, room);
  const bare = name.replace(/ \[ROOT_\w+\]$/, "");
  return bare.length <= room ? bare : `…${bare.slice(1 - room)}`;
}

function placedAt({ offsetX, offsetY }) {
  return levels[Math.floor((offsetY + scroller.scrollTop) / ROW_HEIGHT)]?.find(({ x, width }) => x <= offsetX && offsetX < x + width);
}

function tipLines({ box, skipped, count }) {
  const { type, root } = shown;
  if (count) {
    const rest = box.children.slice(skipped), sum = (side) => rest.reduce((total, child) => total + child[side], 0);
    return [`${counted(count, "smaller box", "smaller boxes")} under ${nameOf(box.site)}`, describe({ now: sum("now"), old: sum("old"), variance: sum("variance") }, type, root.now)];
  }
  const { lines } = box;
  const places = lines.slice(0, LINES_IN_TIP).map((line) => (lines.length > 1 ? `${describe(line, type)} at ` : "") + placeOf(line.site));
  if (lines.length > LINES_IN_TIP) places.push(`and ${lines.length - LINES_IN_TIP} more; click to see them`);
  return [nameOf(box.site), describe(box, type, root.now), ...places.filter(Boolean)];
}

function showTip(event) {
  const placed = placedAt(event);
  tip.hidden = !placed;
  if (!placed) return;
  tip.textContent = tipLines(placed).join("\n");
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${Math.max(0, Math.min(event.clientY + 16, innerHeight - tip.offsetHeight))}px`;
}

scroller.onscroll = () => {
  if (!shown) return;
  layOut(scroller.scrollTop);
  draw();
};
element("graph").onclick = (event) => {
  // The first click of a double click has already zoomed.
  const placed = event.detail < 2 && placedAt(event);
  if (placed) zoomTo(placed.box, placed.skipped);
};
element("graph").onmousemove = showTip;
element("graph").onmouseleave = () => { tip.hidden = true; };
new ResizeObserver(() => shown && showGraph(shown)).observe(scroller);
