// The form and the lines of text above the graph.

import { calls, stackCosts } from "./calls.js";
import { data, hasBase } from "./data.js";
import { element } from "./elements.js";
import { reveal } from "./graph.js";
import { MOST_MATCHES } from "./search.js";
import { change, selection, state } from "./state.js";
import { amount, describe } from "./words.js";

let stepThroughMatches = () => {};

/** Fill the process and thread menus, with the costliest first. */
export function showOwners() {
  const chosen = selection(), stacks = stackCosts({ ...chosen, isChosenOwner: data.owners.map(() => true) });
  const costs = data.owners.map(() => 0);
  calls.owners.forEach((owner, stack) => { costs[owner] += stacks.now[stack]; });
  for (const key of ["process", "thread"]) {
    const totals = new Map();
    data.owners.forEach((owner, index) => {
      const isOffered = key === "process" || !state.process || owner.process === state.process;
      if (isOffered && owner[key]) totals.set(owner[key], (totals.get(owner[key]) ?? 0) + costs[index]);
    });
    const ranked = [...totals].sort((a, b) => b[1] - a[1]);
    offer(key, [["", "all"], ...ranked.map(([name, total]) => [name, `${name}: ${amount(total, chosen.type)}`])]);
    element(key).parentElement.hidden = new Set(data.owners.map((owner) => owner[key])).size < 2;
  }
}

export function showControls({ root, selected, search, type }) {
  for (const key of ["type", "process", "thread", "dump", "from", "to", "view", "theme", "search"]) {
    if (element(key).value !== state[key]) element(key).value = state[key];
  }
  element("merged").checked = Boolean(state.merged);
  const legend = ` Against ${data.baseTitle}: red grew and blue shrank, and a box's width is the sum of both profiles.`;
  element("status").textContent = `Total ${describe(root, type)}.${hasBase ? legend : ""}`;

  const boxes = search?.boxes ?? [], place = boxes.indexOf(selected);
  element("matches").textContent = search ? describeSearch(search, place, type, root) : "";
  for (const id of ["previous", "next"]) element(id).disabled = !boxes.length;
  stepThroughMatches = (step) => {
    if (boxes.length) reveal(boxes.at(place < 0 ? Math.min(step, 0) : (place + step) % boxes.length), { isStep: false });
  };
}

function describeSearch({ hasAny, boxes, cost }, place, type, root) {
  if (!hasAny) return "No match.";
  if (!boxes.length) return `The matching code holds ${amount(0, type)} in this selection.`;
  const count = boxes.length.toLocaleString("en") + (boxes.length === MOST_MATCHES ? " or more" : "");
  const matches = place >= 0 ? `Match ${place + 1} of ${count}` : `${count} ${boxes.length > 1 ? "matches" : "match"}`;
  return `${matches}. Together: ${describe(cost, type, root.now)}.`;
}

function offer(id, options) {
  element(id).replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  element(id).parentElement.hidden = options.length < 2;
}

function onKey(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  if (event.key === "Escape" && event.target !== element("search")) change({ zoom: "" });
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "n" || event.key === "N") stepThroughMatches(event.key === "n" ? 1 : -1);
  if (event.key === "/") {
    event.preventDefault();
    element("search").select();
  }
}

document.title = element("title").textContent = data.title;
element("comments").textContent = data.comments.join("\n");
offer("type", data.sampleTypes.map(({ name }) => [name, name]));
offer("dump", data.axis === "dumps" ? data.seconds.map((at, index) => [index + 1, `${index + 1}, at ${at.toFixed(1)} s`]) : []);
for (const id of ["from", "to"]) element(id).parentElement.hidden = data.axis !== "time";
element("merged").parentElement.hidden = data.owners.length < 2;

for (const id of ["type", "thread", "dump", "from", "to", "theme"]) element(id).onchange = () => change({ [id]: element(id).value });
element("process").onchange = () => change({ process: element("process").value, thread: "" });
element("view").onchange = () => change({ view: element("view").value, zoom: "", frame: "" });
element("merged").onchange = () => change({ merged: element("merged").checked ? "1" : "", zoom: "", frame: "" });
element("reset").onclick = () => change({ zoom: "" });
element("search").oninput = () => change({ search: element("search").value }, { isStep: !state.search });
element("previous").onclick = () => stepThroughMatches(-1);
element("controls").onsubmit = (event) => event.preventDefault();
element("finder").onsubmit = (event) => {
  event.preventDefault();
  stepThroughMatches(1);
};
addEventListener("keydown", onKey);
