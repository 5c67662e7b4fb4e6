// This module renders the page from the state. Each part is redone only when its inputs change.

import { Box } from "./boxes.js";
import { stackCount } from "./calls.js";
import { Colours } from "./colours.js";
import { showControls, showMenus } from "./controls.js";
import { pause } from "./data.js";
import { showDetails } from "./details.js";
import { functionRows } from "./functions.js";
import { showGraph } from "./graph.js";
import { watchKeys } from "./keys.js";
import { showLeaks } from "./leaks.js";
import { matchSites } from "./matching.js";
import { Search } from "./search.js";
import { Costs, addStacks, newCost, selection } from "./selection.js";
import { pathIn, state, watchState } from "./state.js";
import { showStrip } from "./strip.js";
import { markSelectedRow, showTable } from "./table.js";
import { counted, nameOf, terms } from "./words.js";

const LONGEST_WORK = 50;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const remembered = new Map(), waitingActions = [];
let latestRun = 0, latestView = null;

function whenChanged(part, inputs, work) {
  if (!remembered.get(part)?.inputs.every((input, index) => input === inputs[index])) {
    remembered.set(part, { inputs, result: work() });
  }
  return remembered.get(part).result;
}

/** Narrow a selection to a box, or if `skipped` is not 0, to the box's children after the first `skipped`. */
function zoomedView(chosen, zoomed, skipped) {
  const boxes = skipped ? zoomed.children.slice(skipped) : [zoomed], isZoomed = new Uint8Array(stackCount);
  let { costs } = zoomed.graph, zoomTitle = "", scope = "";
  if (zoomed.parent || skipped) {
    for (const box of boxes) box.eachRange((node, first, end) => isZoomed.fill(1, first, end));
    costs = new Costs(chosen, isZoomed);
    zoomTitle = (skipped ? `${counted(boxes.length, "smaller box", "smaller boxes")} under ` : "") + nameOf(zoomed.site);
    scope = ` in the zoomed ${terms.stacks}`;
  }
  const focus = newCost();
  addStacks(focus, costs, 0, stackCount);
  const shows = (box) => zoomed.isWithin(box) || boxes.some((top) => box.isWithin(top));
  return { zoomed, skipped, costs, focus, zoomTitle, scope, shows };
}

/** Render the page. Each `yield` lets the browser take input. If it yields a promise, rendering waits for it. */
function* render() {
  const isDark = state.theme === "dark" || (state.theme !== "light" && prefersDark.matches);
  document.documentElement.classList.toggle("dark", isDark);
  const chosen = whenChanged("chosen", [state.type, state.process, state.thread, state.leak, state.dump, state.from, state.to], selection);
  const all = whenChanged("all", [chosen], () => new Costs(chosen));
  const colours = whenChanged("colours", [all, state.colour, isDark], () => new Colours(chosen, all));
  const root = whenChanged("root", [all, state.view, state.merged], () =>
    new Box({ costs: all, isBottomUp: state.view === "bottom-up", isMerged: Boolean(state.merged) }));
  yield;
  const zoomed = root.follow(pathIn(state.zoom)), skipped = /^\d+$/.test(state.skip) && state.skip < zoomed.children.length ? Number(state.skip) : 0;
  const zoom = whenChanged("zoom", [zoomed, skipped], () => zoomedView(chosen, zoomed, skipped));
  const path = pathIn(state.frame), reached = root.follow(path);
  const selected = path.length && reached.depth === path.length && zoom.shows(reached) ? reached : null;
  const match = yield whenChanged("match", [state.search], () => (state.search.trim() ? matchSites(state.search) : null));
  const search = whenChanged("search", [match, zoom.costs], () => match && new Search(match, zoom.costs));
  const view = { ...zoom, chosen, type: chosen.type, root, colours, search, selected, selectedName: path.at(-1) ?? pathIn(state.name)[0] };
  yield;
  whenChanged("menus", [chosen], () => showMenus(view));
  showControls(view);
  whenChanged("strip", [view.costs, isDark], () => showStrip(view));
  yield;
  showGraph(view);
  yield;
  whenChanged("details", [view.costs, root, selected, view.selectedName, state.open], () => showDetails(view));
  whenChanged("leaks", [chosen], () => showLeaks(view));
  yield;
  const rows = whenChanged("rows", [view.costs, search], () => functionRows(view.costs, search?.isSiteMatch));
  yield;
  whenChanged("table", [rows, search, state.sort, state.reversed, state.rows], () => showTable(rows, view));
  markSelectedRow(view);
  return view;
}

async function showAll() {
  const run = ++latestRun, steps = render();
  [document.body.ariaBusy, latestView] = ["true", null];
  let since = Date.now(), step = steps.next();
  while (!step.done) {
    const result = await step.value;
    if (Date.now() - since > LONGEST_WORK) since = await pause().then(Date.now);
    if (run !== latestRun) return;
    step = steps.next(result);
  }
  [document.body.ariaBusy, latestView] = ["false", step.value];
  while (latestView && waitingActions.length) waitingActions.shift()(latestView);
}

prefersDark.onchange = showAll;
watchKeys((action) => (latestView ? action(latestView) : waitingActions.push(action)));
watchState(showAll);
