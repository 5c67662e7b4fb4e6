// The panel about the selected box and its function.

import { data, hasDumps, sites } from "./data.js";
import { button, element, figure, historyOf, make, row } from "./elements.js";
import { neighbourhood, siteOfName } from "./functions.js";
import { reveal } from "./graph.js";
import { selectFunction } from "./navigation.js";
import { change, state } from "./state.js";
import { capitalized, describe, nameOf, placeOf, signed, terms } from "./words.js";

const MOST_IN_A_LIST = 12;

export function showDetails(view) {
  const { root, selected, selectedName, type } = view, site = selected?.site ?? siteOfName.get(selectedName);
  const panel = element("details"), hadFocus = panel.contains(document.activeElement);
  if (site === undefined) return panel.replaceChildren(make("h3", [`Select a box or a row to see its ${data.noun} here.`]));
  const none = { summary: [], lists: [] };
  const ofBox = selected ? aboutBox(view) : none, ofFunction = selected?.isOwner ? none : aboutFunction(view);
  panel.replaceChildren(make("h2", [nameOf(site)], { tabIndex: -1 }), ...ofFunction.summary, ...ofBox.summary, ...ofBox.lists, ...ofFunction.lists);
  panel.scrollTop = state.open ? panel.scrollTop : 0;
  element("spoken").textContent = nameOf(site) + (selected ? `, ${describe(selected, type, root.now)}` : "");
  if (hadFocus) panel.firstChild.focus({ preventScroll: true });
}

function aboutBox(view) {
  const { selected, root } = view, isTopDown = !root.graph.isBottomUp;
  const link = (box) => button(nameOf(box.site), () => reveal(box));
  const above = selected.parent.parent ? [make("p", [isTopDown ? "Under " : "Leads to ", link(selected.parent)])] : [];
  return {
    summary: [make("h3", ["This box"]), figures(view, selected, isTopDown && !selected.isOwner ? selected.self : null), ...above],
    lists: [
      ...list(view, `${isTopDown ? terms.callees : terms.callers}, in this box`, selected.children, link),
      ...list(view, "Lines, in this box", selected.lines.filter(({ site }) => placeOf(site)), ({ site }) => placeOf(site)),
    ],
  };
}

function aboutFunction(view) {
  const { costs, selected, selectedName, type, scope } = view, whole = neighbourhood(selectedName, costs);
  const summary = [make("h3", [`All its boxes${scope}`]), figures(view, whole.total, whole.self)];
  if (hasDumps) {
    const [values] = costs.histories(1, (stack) => (whole.isInside[stack] ? 0 : undefined));
    const growth = signed(values[view.chosen.lastStep - 1] - values[0], type);
    summary.push(make("p", [`${capitalized(terms.total)} by dump `, historyOf(values), `, ${growth} since dump 1`]));
  }
  const link = ({ site }) => functionLink(site, view), lines = whole.lines.filter(({ site }) => placeOf(site));
  const lists = [
    ...list(view, `${terms.callers}, in all its boxes`, whole.callers, link),
    ...list(view, `${terms.callees}, in all its boxes`, whole.callees, link),
    ...(whole.total.size === selected?.size ? [] : list(view, "Lines, in all its boxes", lines, ({ site }) => placeOf(site))),
  ];
  return { summary, lists };
}

function figures({ type, root }, total, self) {
  const cost = (value) => figure(describe(value, type, root.now), value.now);
  const when = hasDumps && !total.size ? " in this dump" : "";
  return make("p", [`${capitalized(terms.total)} `, cost(total), when, ...(self ? [`; ${terms.self} `, cost(self)] : [])]);
}

function list({ type }, title, costs, cell) {
  const shown = state.open === title ? costs : costs.slice(0, MOST_IN_A_LIST);
  const rows = shown.map((cost) => row([cell(cost), figure(describe(cost, type), cost.now)]));
  if (shown.length < costs.length) rows.push(row([button(`and ${(costs.length - shown.length).toLocaleString("en")} more`, () => change({ open: title })), ""]));
  return rows.length ? [make("h3", [title]), make("table", rows)] : [];
}

function functionLink(site, view) {
  return button(nameOf(site), () => selectFunction(sites.name[site], view, true));
}
