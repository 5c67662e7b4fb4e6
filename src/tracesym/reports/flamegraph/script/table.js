// The table of the heaviest functions in the selection, which agrees with `tracesym top` and `tracesym diff`.

import { calls, chargedNodes, nameAt } from "./calls.js";
import { ALLOCATOR, data, hasBase, hasDumps, sites } from "./data.js";
import { button, element, figure, historyOf, make, row } from "./elements.js";
import { selectFunction, zoomToFunction } from "./navigation.js";
import { change, state } from "./state.js";
import { amount, capitalized, isNoise, nameOf, signed, terms } from "./words.js";

const MORE_ROWS = 400;
const FIGURES = new Map(hasBase ? [...compared("self", ""), ...compared("total", "total-")] : [
  ["self", { title: terms.self, read: ({ self }) => self.now }],
  ...(hasDumps ? [["change", { title: "since dump 1", read: ({ self }) => self.now - self.old, isChange: true }]] : []),
  ["total", { title: terms.total, read: ({ total }) => total.now }],
]);
let current; // The current view from main.js. The rows outlast a change of the selected box.

function compared(part, prefix) {
  return [
    [`${prefix}old`, { title: "old", read: (costs) => costs[part].old }],
    [part, { title: "new", read: (costs) => costs[part].now }],
    [`${prefix}change`, { title: "change", read: (costs) => costs[part].now - costs[part].old, isChange: true, part }],
  ];
}

export function showTable(rows, { costs, search, type, scope }) {
  // As in `top`, an allocator's cost is charged to its callers. It gets a row only in a search.
  const listed = sorted(rows.filter(({ isInAllocator }) => search || !isInAllocator)), shown = listed.slice(0, Number(state.rows) || 100);
  const places = new Map(shown.map(({ site }, place) => [sites.name[site], place]));
  const placeOfNode = (node) => (search && !search.isSiteMatch[calls.site[node]] ? undefined : places.get(nameAt(node)));
  const histories = hasDumps ? costs.histories(shown.length, (stack) => placeOfNode(chargedNodes[stack])) : [];
  element("table").tBodies[0].replaceChildren(...shown.map((its, place) => tableRow(its, type, histories[place])));
  element("heaviest").textContent = `${capitalized(terms.plural)}${search ? " that match" : ""}${scope} (${listed.length.toLocaleString("en")})`;
  Object.assign(element("more"), {
    hidden: shown.length === listed.length,
    textContent: `Show ${Math.min(MORE_ROWS, listed.length - shown.length)} more`,
    onclick: () => change({ rows: String(shown.length + MORE_ROWS) }),
  });
  for (const heading of element("table").tHead.querySelectorAll("th[abbr]")) {
    const isDescending = FIGURES.has(state.sort) !== Boolean(state.reversed);
    heading.ariaSort = heading.abbr !== state.sort ? "none" : isDescending ? "descending" : "ascending";
  }
}

export function markSelectedRow(view) {
  current = view;
  for (const line of element("table").tBodies[0].rows) line.ariaCurrent = String(line.nameIndex === view.selectedName);
}

function sorted(rows) {
  const read = FIGURES.get(state.sort)?.read, direction = state.reversed ? -1 : 1;
  const byName = (a, b) => (nameOf(a.site) < nameOf(b.site) ? -1 : 1);
  const totalChange = ({ total }) => (hasBase ? Math.abs(total.now - total.old) : total.size);
  const byFigure = (a, b) => Math.abs(read(b)) - Math.abs(read(a)) || totalChange(b) - totalChange(a) || byName(a, b);
  return rows.sort((a, b) => direction * (read ? byFigure : byName)(a, b));
}

function tableRow(costs, type, history) {
  const name = sites.name[costs.site], link = button(nameOf(costs.site), () => {
    if (getSelection().isCollapsed) selectFunction(name, current, false); // Dragging only highlights the name.
  });
  const zoom = () => zoomToFunction(name, current);
  link.ondblclick = zoom;
  link.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    zoom();
    element("scroller").focus();
  };
  const cells = [...FIGURES].map(([, { read, isChange, part }]) => {
    const mark = part && isNoise(costs[part]) ? "~" : "", text = (isChange ? signed : amount)(read(costs), type);
    // Counts omit their unit, because the line above the graph gives it.
    return figure(mark + (type.unit === "count" ? text.split(" ")[0] : text), read(costs));
  });
  if (history) cells.splice(2, 0, historyOf(history));
  return row([link, ...cells], { nameIndex: name, className: costs.isLeaking ? "leak" : "" });
}

function sortingHeading(key, title) {
  const sort = () => change({ sort: key, reversed: key === state.sort && !state.reversed ? "1" : "" });
  return make("th", [button(title, sort)], { abbr: key, scope: "col" });
}

const headings = [sortingHeading("name", data.noun), ...[...FIGURES].map(([key, { title }]) => sortingHeading(key, title))];
if (hasDumps) headings.splice(3, 0, make("th", ["by dump"], { scope: "col" }));
if (hasBase) element("table").tHead.append(make("tr", [make("th"), ...[terms.self, terms.total].map((title) => make("th", [title], { colSpan: 3 }))]));
element("table").tHead.append(make("tr", headings));
element("notes").textContent = [
  sites.role.includes(ALLOCATOR) && "Self includes what a function allocates through malloc or new.",
  hasDumps && `"Since dump 1" and "by dump" show ${terms.self}, not ${terms.total}.`,
].filter(Boolean).join(" ");
