// The panel about the selected box and its function.

import { pathTo } from "./boxes.js";
import { data, sites } from "./data.js";
import { button, element, make, row } from "./elements.js";
import { neighbourhood } from "./functions.js";
import { reveal } from "./graph.js";
import { change } from "./state.js";
import { describe, nameOf, placeOf } from "./words.js";

const MOST_IN_A_LIST = 12;

export function showDetails({ root, selected, selectedName, type }) {
  const panel = element("details"), hadFocus = panel.contains(document.activeElement);
  const whole = selectedName === undefined ? {} : neighbourhood(selectedName, root.graph);
  const site = selected?.site ?? whole.total?.site;
  const cost = (value) => describe(value, type, root.now);
  const figures = ({ self }, total) => make("p", [`Total ${cost(total)}; self ${cost(self)}`]);
  const list = (title, costs, cell) => {
    const rows = costs.slice(0, MOST_IN_A_LIST).map((item) => row([describe(item, type), cell(item.site)]));
    if (costs.length > MOST_IN_A_LIST) rows.push(row(["", `and ${costs.length - MOST_IN_A_LIST} more`]));
    return rows.length ? [make("h3", [title]), make("table", rows)] : [];
  };
  const link = (other) => functionLink(other, root);

  panel.replaceChildren();
  if (site === undefined) return;
  panel.append(make("h2", [nameOf(site)], { tabIndex: -1 }));
  if (selected) {
    const total = root.graph.isBottomUp ? make("p", [cost(selected)]) : figures(selected, selected);
    panel.append(make("h3", ["This box"]), total, ...list("Lines in this box", selected.lines, placeOf));
  }
  if (whole.total) {
    panel.append(
      make("h3", [`This ${data.noun}, everywhere`]), figures(whole, whole.total),
      ...(whole.total.size === selected?.size ? [] : list("Lines", whole.lines, placeOf)),
      ...list(data.noun === "class" ? "Held by" : "Callers", whole.callers, link),
      ...list(data.noun === "class" ? "Holds" : "Callees", whole.callees, link));
  }
  element("spoken").textContent = `${nameOf(site)}, ${cost(selected ?? whole.total)}`;
  if (hadFocus) panel.firstChild.focus();
}

/** Return a button that selects a function's heaviest box. Dragging only highlights its text. */
export function functionLink(site, root) {
  return button(nameOf(site), (event) => {
    if (event.detail && !getSelection().isCollapsed) return;
    const name = sites.name[site], box = root.follow(pathTo(name, root.graph));
    if (box.name === name) reveal(box);
    else change({ frame: "", name: name.toString(36) });
  });
}
