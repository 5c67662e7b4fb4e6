// The strip above the graph: a bar chart on which the user picks a dump or a time range.

import { calls, eachChange } from "./calls.js";
import { data } from "./data.js";
import { blankCanvas, element, themeColour } from "./elements.js";
import { change, secondsAt, selection } from "./state.js";
import { amount } from "./words.js";

const STEPS_PER_BAR = 5;
const strip = element("strip"), isOfDumps = data.axis === "dumps";
const barCount = isOfDumps ? data.seconds.length : data.seconds[2] / STEPS_PER_BAR;
let heights = [], dragStart = null;

export function showStrip() {
  if (!isOfDumps && data.axis !== "time") return;
  const { type, isChosenOwner } = selection();
  heights = new Array(barCount).fill(0);
  eachChange(type, (stack, step, value) => {
    if (isChosenOwner[calls.owners[stack]]) heights[isOfDumps ? step - 1 : Math.floor(step / STEPS_PER_BAR)] += value;
  });
  for (let bar = 1; isOfDumps && bar < barCount; bar++) heights[bar] += heights[bar - 1];
  element("caption").textContent = isOfDumps
    ? `${type.name} by dump, up to ${amount(Math.max(...heights), type)}. Click a bar to choose a dump.`
    : `${type.name} from ${data.seconds[0].toFixed(2)} s to ${data.seconds[1].toFixed(2)} s. Drag to choose a range, and click to clear it.`;
  element("timeline").hidden = false;
  drawStrip(selection());
}

function drawStrip({ firstStep, lastStep }) {
  const { clientWidth, clientHeight } = strip, context = blankCanvas(strip, clientWidth, clientHeight);
  const highest = Math.max(...heights) || 1, width = clientWidth / barCount;
  const [chosen, other] = [themeColour("accent"), themeColour("bar")];
  heights.forEach((value, bar) => {
    const height = Math.max(1, clientHeight * value / highest), middle = (bar + 0.5) * STEPS_PER_BAR;
    context.fillStyle = (isOfDumps ? bar + 1 === lastStep : firstStep <= middle && middle <= lastStep) ? chosen : other;
    context.fillRect(bar * width, clientHeight - height, width > 3 ? width - 1 : width, height);
  });
}

function fractionAt({ offsetX }) {
  return Math.max(0, Math.min(1, offsetX / strip.clientWidth));
}

function draggedSteps(event) {
  const steps = [dragStart, fractionAt(event)].map((fraction) => Math.round(fraction * data.seconds[2]));
  return { firstStep: Math.min(...steps), lastStep: Math.max(...steps) };
}

strip.onpointerdown = (event) => {
  if (isOfDumps) return change({ dump: String(Math.min(barCount, Math.floor(fractionAt(event) * barCount) + 1)) });
  dragStart = fractionAt(event);
  strip.setPointerCapture(event.pointerId);
};
strip.onpointermove = (event) => { if (dragStart !== null) drawStrip(draggedSteps(event)); };
strip.onpointerup = (event) => {
  if (dragStart === null) return;
  const { firstStep, lastStep } = draggedSteps(event), isClick = lastStep - firstStep < 3;
  const decimals = Math.max(0, 1 - Math.floor(Math.log10(secondsAt(1) - secondsAt(0))));
  const [from, to] = [firstStep, lastStep].map((step) => (isClick ? "" : secondsAt(step).toFixed(decimals)));
  dragStart = null;
  change({ from, to });
  drawStrip(selection());
};
new ResizeObserver(() => heights.length && drawStrip(selection())).observe(strip);
