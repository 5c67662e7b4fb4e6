// The strip above the graph: a bar chart on which the user picks a dump, a time range or a mark.

import { data, hasDumps, hasTime } from "./data.js";
import { blankCanvas, element, make, themeColour } from "./elements.js";
import { eachChange, edgeNear } from "./selection.js";
import { UNZOOMED, change } from "./state.js";
import { amount, capitalized, seconds, valueTitle } from "./words.js";

const TIME_BARS = 200, TICK_HEIGHT = 14, TICK_SPACING = 70, SHORTEST_DRAG = 4, MOST_LANES = 8, LANE_HEIGHT = 8, NARROWEST_MARK = 6;
const strip = element("strip"), firstTime = data.seconds[0], timeSpan = data.seconds.at(-1) - firstTime;
let heights = [], caption = "", selectedSteps, dragStart = null;

export function showStrip({ chosen, costs, scope }) {
  if (!hasDumps && !hasTime) return;
  heights = hasDumps ? costs.histories(1, () => 0)[0] : timeBars(costs);
  const what = valueTitle(chosen.type) + scope;
  caption = hasDumps
    ? `${what}, by dump, up to ${amount(Math.max(...heights), chosen.type)}. Click a bar to choose a dump.`
    : `${what}, through the recording. Drag to choose a range, and click to clear it.`;
  const marks = data.marks.filter(({ process }) => !chosen.process || process === chosen.process);
  if (marks.length) caption += " Click a green start-up or a red missed frame to choose it.";
  const lanes = lanesOf(marks);
  element("marks").replaceChildren(...marks.map((mark, index) => markButton(mark, lanes[index])));
  element("marks").style.height = `${LANE_HEIGHT * (1 + Math.max(0, ...lanes))}px`;
  element("caption").textContent = caption;
  element("timeline").hidden = false;
  drawStrip(selectedSteps = chosen);
}

/** Return equally wide bars. Steps differ in length, so each is shared among the bars that it covers. */
function timeBars(costs) {
  const byStep = new Float64Array(data.seconds.length - 1), bars = new Float64Array(TIME_BARS);
  eachChange(costs.type, (stack, step, value) => { if (costs.isChosen[stack]) byStep[step] += value; });
  byStep.forEach((value, step) => {
    const [start, end] = [step, step + 1].map((edge) => TIME_BARS * fractionOf(data.seconds[edge]));
    for (let bar = Math.floor(start); bar < end; bar++) bars[bar] += value * (Math.min(end, bar + 1) - Math.max(start, bar)) / (end - start);
  });
  return bars;
}

/** Give each mark the first lane in which it covers no other, or else the lane that is free soonest. */
function lanesOf(marks) {
  const ends = new Array(MOST_LANES).fill(-1), narrowest = NARROWEST_MARK / innerWidth;
  return marks.map(({ start, end }) => {
    const left = Math.min(fractionOf(start), 1 - narrowest), free = ends.findIndex((until) => until <= left);
    const lane = free >= 0 ? free : ends.indexOf(Math.min(...ends));
    ends[lane] = Math.max(fractionOf(end), left + narrowest);
    return lane;
  });
}

function markButton({ start, end, title, process, isStartup }, lane) {
  const label = `${capitalized(title)}, ${amount(Math.round(1e9 * (end - start)), { unit: "nanoseconds" })}`;
  return make("button", [], {
    type: "button", title: label, ariaLabel: label, className: isStartup ? "startup" : "",
    style: `top: ${lane * LANE_HEIGHT}px; left: min(${100 * fractionOf(start)}%, 100% - 5px); width: ${100 * (fractionOf(end) - fractionOf(start))}%`,
    onclick: () => change({ from: String(start), to: String(end), process, thread: "", ...UNZOOMED }),
  });
}

function fractionOf(time) {
  return Math.max(0, Math.min(1, (time - firstTime) / timeSpan));
}

function drawStrip({ firstStep, lastStep }) {
  const { clientWidth, clientHeight } = strip, context = blankCanvas(strip, clientWidth, clientHeight), floor = clientHeight - TICK_HEIGHT;
  const highest = Math.max(...heights) || 1, width = clientWidth / heights.length;
  const [from, to] = hasDumps ? [lastStep - 1, lastStep] : [firstStep, lastStep + 1].map((edge) => TIME_BARS * fractionOf(data.seconds[edge]));
  const [inside, outside] = [themeColour("accent"), themeColour("bar")];
  heights.forEach((value, bar) => {
    const height = Math.max(1, floor * value / highest);
    context.fillStyle = from < bar + 1 && bar < to ? inside : outside;
    context.fillRect(bar * width, floor - height, width > 3 ? width - 1 : width, height);
  });
  Object.assign(context, { fillStyle: themeColour("faint"), font: "10px system-ui, sans-serif" });
  for (const [fraction, text] of ticks(Math.max(2, clientWidth / TICK_SPACING))) {
    const x = fraction * clientWidth, textWidth = context.measureText(text).width;
    context.fillRect(Math.min(x, clientWidth - 1), floor, 1, 4);
    context.fillText(text, Math.max(0, Math.min(x - textWidth / 2, clientWidth - textWidth)), clientHeight - 1);
  }
}

/** Return at most about `most` round times or dump numbers, each with its place on the strip. */
function ticks(most) {
  const [first, span] = hasDumps ? [0.5, heights.length] : [firstTime, timeSpan];
  const power = 10 ** Math.floor(Math.log10(span / most)), round = [1, 2, 5, 10].map((n) => n * power).find((gap) => span / gap <= most);
  const gap = hasDumps ? Math.max(1, round) : round, found = [];
  for (let tick = Math.ceil(first / gap); tick * gap <= first + span; tick++) {
    const number = (tick * gap).toFixed(Math.max(0, -Math.floor(Math.log10(gap))));
    found.push([(tick * gap - first) / span, hasDumps ? number : `${number} s`]);
  }
  return found;
}

function draggedEdges({ offsetX }) {
  return [dragStart, offsetX].sort((a, b) => a - b).map((x) => edgeNear(firstTime + timeSpan * x / strip.clientWidth));
}

strip.onpointerdown = (event) => {
  if (hasDumps) return change({ dump: String(Math.min(heights.length, Math.floor(event.offsetX / strip.clientWidth * heights.length) + 1)) });
  dragStart = event.offsetX;
  strip.setPointerCapture(event.pointerId);
};
strip.onpointermove = (event) => {
  if (dragStart === null) return;
  const [first, last] = draggedEdges(event);
  element("caption").textContent = `From ${seconds(data.seconds[first])} to ${seconds(data.seconds[last])}`;
  drawStrip({ firstStep: first, lastStep: last - 1 });
};
strip.onpointerup = (event) => {
  if (dragStart === null) return;
  const [first, last] = draggedEdges(event), isClick = Math.abs(event.offsetX - dragStart) < SHORTEST_DRAG || first === last;
  const [from, to] = [first, last].map((edge) => (isClick ? "" : String(data.seconds[edge])));
  dragStart = null;
  element("caption").textContent = caption;
  drawStrip(selectedSteps);
  change({ from, to });
};
new ResizeObserver(() => heights.length && drawStrip(selectedSteps)).observe(strip);
