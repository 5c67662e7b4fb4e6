// This module renders the page from the state. Each part is redone only when its inputs change.

import { Box } from "./boxes.js";
import { nodeCosts, stackCosts } from "./calls.js";
import { showControls, showOwners } from "./controls.js";
import { showDetails } from "./details.js";
import { element } from "./elements.js";
import { functionRows } from "./functions.js";
import { showGraph } from "./graph.js";
import { Search } from "./search.js";
import { pathIn, selection, state, watchState } from "./state.js";
import { showStrip } from "./strip.js";
import { showTable } from "./table.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const remembered = new Map();
let waitingWork;

function whenChanged(part, inputs, work) {
  if (!remembered.get(part)?.inputs.every((input, index) => input === inputs[index])) {
    remembered.set(part, { inputs, result: work() });
  }
  return remembered.get(part).result;
}

function showAll() {
  const isDark = state.theme === "dark" || (state.theme !== "light" && prefersDark.matches);
  document.documentElement.classList.toggle("dark", isDark);
  const costs = whenChanged("costs", [state.type, state.process, state.thread, state.dump, state.from, state.to], () => {
    const stacks = stackCosts(selection());
    return { stacks, nodes: nodeCosts(stacks) };
  });
  const root = whenChanged("root", [costs, state.view, state.merged], () =>
    Box.root({ ...costs, isBottomUp: state.view === "bottom-up", isMerged: Boolean(state.merged) }));
  const search = whenChanged("search", [root, state.search], () => state.search.trim() ? new Search(state.search, root) : null);
  const path = pathIn(state.frame), reached = root.follow(path);
  const selected = path.length && reached.depth === path.length ? reached : null;
  const selectedName = path.at(-1) ?? pathIn(state.name)[0];
  const view = { root, search, selected, selectedName, zoomed: root.follow(pathIn(state.zoom)), type: selection().type };

  whenChanged("owners", [costs], showOwners);
  showControls(view);
  whenChanged("strip", [costs, isDark], showStrip);
  showGraph(view);
  whenChanged("details", [root, selected, selectedName], () => showDetails(view));
  whenChanged("table", [root, search, state.sort, state.reversed], () => afterPainting(() =>
    showTable(whenChanged("rows", [costs], () => functionRows(costs)), view)));
}

/** Delay the table's work until the graph is painted, since the table visits every call. */
function afterPainting(work) {
  element("table").ariaBusy = "true";
  clearTimeout(waitingWork);
  waitingWork = setTimeout(() => {
    work();
    element("table").ariaBusy = "false";
  }, 40);
}

prefersDark.onchange = showAll;
watchState(showAll);
