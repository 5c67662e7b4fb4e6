// The forms above the graph, and the line that says what the selection is.

import { calls } from "./calls.js";
import { COLOURINGS } from "./colours.js";
import { data, hasDumps, hasTime } from "./data.js";
import { element } from "./elements.js";
import { Costs, addStacks, chosenDump, costAt, newCost } from "./selection.js";
import { UNZOOMED, change, endUndoGroup, pathIn, state } from "./state.js";
import { counted, describe, seconds, terms, valueName, valueTitle } from "./words.js";

const isSmall = matchMedia("(max-width: 700px), (max-height: 560px)").matches;

/** Fill the menu of dumps, and those of processes and threads, with the costliest first. */
export function showMenus({ chosen }) {
  const dumpTitle = (index) => (chosen.dumpTimes ? `${index + 1}, at ${chosen.dumpTimes[index].toFixed(1)} s` : `${index + 1} of each process`);
  offer("dump", Array.from({ length: chosen.dumpCount ?? 0 }, (_, index) => [index + 1, dumpTitle(index)]));
  const costs = new Costs({ ...chosen, ...(hasDumps && chosenDump("")), isChosenOwner: data.owners.map(() => true) });
  const byOwner = data.owners.map(() => newCost());
  calls.owners.forEach((owner, stack) => {
    addStacks(byOwner[owner], costs, stack, stack + 1);
  });
  for (const key of ["process", "thread"]) {
    const totals = new Map();
    data.owners.forEach((owner, index) => {
      if (!owner[key] || (key === "thread" && chosen.process && owner.process !== chosen.process)) return;
      for (const part of ["now", "old", "variance"]) costAt(totals, owner[key])[part] += byOwner[index][part];
    });
    const ranked = [...totals].sort((a, b) => b[1].now - a[1].now);
    offer(key, [["", "all"], ...ranked.map(([name, total]) => [name, `${name}: ${describe(total, chosen.type)}`])]);
    element(key).parentElement.hidden = new Set(data.owners.map((owner) => owner[key])).size < 2;
  }
}

export function showControls({ chosen, root, zoomed, focus, zoomTitle, search, colours, type }) {
  const { process, thread, firstStep, lastStep } = chosen;
  const edge = (typed, index) => (hasTime && typed && !chosen.problem ? String(data.seconds[index]) : typed);
  const values = { ...state, from: edge(state.from, firstStep), to: edge(state.to, lastStep + 1), type: type.name, process, thread, dump: String(lastStep), colour: colours.key };
  for (const key of ["type", "process", "thread", "dump", "from", "to", "view", "colour", "theme", "search"]) {
    if (element(key).value !== values[key]) element(key).value = values[key];
  }
  element("merged").checked = Boolean(state.merged);
  element("legend").replaceChildren(...colours.legend);
  const zoom = zoomTitle ? ` Zoomed to ${zoomTitle}: ${describe(focus, type, root.now)}.` : "";
  element("status").textContent = `${describeSelection(chosen)}: ${describe(root, type)}.${zoom}${data.madeWith ? ` The page was made with ${data.madeWith}` : ""}`;
  element("problem").textContent = chosen.problem ?? problemWith(root, zoomed);
  element("reset").hidden = !zoomTitle;
  element("matches").textContent = search ? describeSearch(search, type, root, zoomTitle) : "";
  for (const id of ["previous", "next"]) element(id).disabled = !search?.hasAny;
}

function problemWith(root, zoomed) {
  if (!root.size) return "Nothing was recorded in this selection.";
  return zoomed.depth < pathIn(state.zoom).length ? "The box that you zoomed to is empty here, so a box that contains it is shown." : "";
}

function describeSelection({ type, process, thread, leak, firstStep, lastStep, dumpCount, hasFewer }) {
  const isSeveral = (key) => !element(key).parentElement.hidden;
  return [
    valueTitle(type),
    leak && (leak === "all" ? "in the leaks" : `in the leak of ${data.leaks[leak].name}`),
    thread && isSeveral("thread") && `of thread ${thread}`,
    process && isSeveral("process") && `in ${process}`,
    hasDumps && `at dump ${lastStep} of ${dumpCount}${hasFewer ? ", or at the last dump of a process that has fewer" : ""}`,
    hasTime && `from ${seconds(data.seconds[firstStep])} to ${seconds(data.seconds[lastStep + 1])}`,
  ].filter(Boolean).join(" ");
}

function describeSearch({ problem, hasAny, reading, names, cost }, type, root, isZoomed) {
  if (problem || !hasAny) return problem ?? "No match.";
  if (!names.size) return `No match in this ${isZoomed ? "zoom" : "selection"}${hasDumps ? ", at this dump" : ""}.`;
  const count = counted(names.size, `${data.noun} matches`, `${terms.plural} match`);
  return `${count} ${reading}${isZoomed ? " in the zoom" : ""}. Together: ${describe(cost, type, root.now)}.`;
}

function offer(id, options) {
  element(id).replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  element(id).parentElement.hidden = options.length < 2;
}

/** Make a button show and hide a part of the header, which a small window has no room for. */
function makeCollapsible(buttonId, partId, isOpen) {
  const set = (open) => { [element(partId).hidden, element(buttonId).ariaExpanded] = [!open, String(open)]; };
  element(buttonId).onclick = () => set(element(partId).hidden);
  set(isOpen);
}

document.title = element("title").textContent = data.title;
document.body.classList.add(data.axis, terms.plural);
element("warnings").textContent = data.warnings.map((text) => `Warning: ${text}`).join("\n");
Object.assign(element("warn"), { hidden: !data.warnings.length, textContent: counted(data.warnings.length, "warning") });
makeCollapsible("warn", "warnings", !isSmall && data.warnings.length > 0 && data.warnings.length < 4);
makeCollapsible("fold", "options", !isSmall);
offer("type", data.sampleTypes.map((type) => [type.name, valueName(type) === type.name ? type.name : `${valueName(type)} (${type.name})`]));
offer("colour", COLOURINGS);
for (const id of ["from", "to"]) element(id).parentElement.hidden = !hasTime;
element("merged").parentElement.hidden = new Set(data.owners.map(({ process, thread }) => `${process}\n${thread}`)).size < 2;

for (const id of ["type", "dump", "from", "to", "colour", "theme"]) element(id).onchange = () => change({ [id]: element(id).value });
element("process").onchange = () => change({ process: element("process").value, thread: "", ...UNZOOMED });
element("thread").onchange = () => change({ thread: element("thread").value, ...UNZOOMED });
element("view").onchange = () => change({ view: element("view").value, ...UNZOOMED, frame: "" });
element("merged").onchange = () => change({ merged: element("merged").checked ? "1" : "", ...UNZOOMED, frame: "" });
element("reset").onclick = () => change(UNZOOMED);
element("search").oninput = () => change({ search: element("search").value }, element("search").value && "typing");
element("search").onblur = endUndoGroup;
element("controls").onsubmit = (event) => event.preventDefault();
