// The table of the heaviest functions, which agrees with `tracesym top`.

import { ALLOCATOR, data, hasBase, sites } from "./data.js";
import { functionLink } from "./details.js";
import { button, element, make, row } from "./elements.js";
import { change, state } from "./state.js";
import { amount, nameOf, signed } from "./words.js";

const MOST_ROWS = 100;
const FIGURES = new Map([
  ...(hasBase ? [["change", ({ self }) => self.now - self.old]] : []),
  ["self", ({ self }) => self.now],
  ["total", ({ total }) => total.now],
]);

export function showTable(rows, { root, search, type }) {
  const figure = FIGURES.get(state.sort), direction = state.reversed ? -1 : 1;
  const byName = (a, b) => (nameOf(a.site) < nameOf(b.site) ? -1 : 1);
  const byFigure = (a, b) => Math.abs(figure(b)) - Math.abs(figure(a)) || b.total.size - a.total.size || byName(a, b);
  const matching = new Set(sites.name.filter((_, site) => search?.isSiteMatch[site]));
  const listed = rows.filter(({ site }) => !search || matching.has(sites.name[site]));
  listed.sort((a, b) => direction * (figure ? byFigure : byName)(a, b));

  element("table").tBodies[0].replaceChildren(...listed.slice(0, MOST_ROWS).map((costs) => row([
    ...[...FIGURES].map(([key, valueOf]) => (key === "change" ? signed : amount)(valueOf(costs), type)),
    functionLink(costs.site, root),
  ])));
  const count = listed.length > MOST_ROWS ? `${MOST_ROWS} of ${listed.length.toLocaleString("en")}` : listed.length;
  element("heaviest").textContent = `${{ class: "Classes", slice: "Slices", function: "Functions" }[data.noun]}${search ? " that match" : ""} (${count})`;
  for (const heading of element("table").tHead.querySelectorAll("th")) {
    const isDescending = Boolean(figure) !== Boolean(state.reversed);
    heading.setAttribute("aria-sort", heading.abbr !== state.sort ? "none" : isDescending ? "descending" : "ascending");
  }
}

function sortingHeading(key) {
  const sort = () => change({ sort: key, reversed: key === state.sort && !state.reversed ? "1" : "" });
  return make("th", [button(key === "name" ? data.noun : key, sort)], { abbr: key, scope: "col" });
}

element("table").tHead.append(make("tr", [...FIGURES.keys(), "name"].map(sortingHeading)));
element("charging").hidden = !sites.role.includes(ALLOCATOR);
