// The cost of each function in the selection. A recursive stack counts only once.

import { calls, chargedNodes, isOwner, nameAt, stackCount, sumAt } from "./calls.js";
import { ALLOCATOR, OWNER, data, siteCount, sites } from "./data.js";
import { addStacks, costAt, heaviestFirst, newCost } from "./selection.js";

/** A site that has each function's name, by the name. */
export const siteOfName = new Map(Array.from({ length: siteCount }, (_, site) => [sites.name[site], site])
  .filter(([, site]) => sites.role[site] !== OWNER));

/** Return the same rows as `tracesym top`. With `isSiteMatch`, only the sites that it flags count. */
export function functionRows(costs, isSiteMatch) {
  const rows = new Array(data.texts.length), addedUntil = new Int32Array(data.texts.length);
  const rowAt = (node) => rows[nameAt(node)] ??= { site: calls.site[node], self: newCost(), total: newCost(), isLeaking: false };
  const counts = (node) => !isOwner(node) && (!isSiteMatch || isSiteMatch[calls.site[node]]);
  for (let node = 1; node < calls.count; node++) {
    if (!sumAt(costs.sums.size, node)) {
      node = calls.end[node] - 1;
    } else if (node >= addedUntil[nameAt(node)] && counts(node)) {
      addedUntil[nameAt(node)] = calls.end[node];
      addStacks(rowAt(node).total, costs, calls.firstStack[node], calls.endStack[node]);
      if (sites.role[calls.site[node]] === ALLOCATOR) addChargedStacks(rowAt(node).charged ??= newCost(), node, costs);
    }
  }
  chargedNodes.forEach((node, stack) => {
    if (!node || !(costs.now[stack] || costs.old[stack]) || !counts(node)) return;
    addStacks(rowAt(node).self, costs, stack, stack + 1);
    rowAt(node).isLeaking ||= data.owners[calls.owners[stack]].leak >= 0;
  });
  // As in `top`, the allocator's frames at the end of a stack count for the function that called them.
  return rows.filter(Boolean).map((row) => (row.charged?.size ? { ...row, total: row.charged } : { ...row, isInAllocator: Boolean(row.charged) }));
}

/** Add the stacks that are charged to a node or to one of its descendants. */
function addChargedStacks(cost, node, costs) {
  for (let stack = calls.firstStack[node]; stack < calls.endStack[node]; stack++) {
    if (chargedNodes[stack] >= node) addStacks(cost, costs, stack, stack + 1);
  }
}

/** Return a function's costs, counted as `tracesym callers` and `tracesym source` count them. */
export function neighbourhood(name, costs) {
  const [lines, callers, callees] = [new Map(), new Map(), new Map()], isInside = new Uint8Array(stackCount);
  const total = newCost(), self = newCost();
  const addOnce = (cost, node) => {
    if (node < cost.addedUntil) return;
    cost.addedUntil = calls.end[node];
    addStacks(cost, costs, calls.firstStack[node], calls.endStack[node]);
  };
  for (let node = 1; node < calls.count; node++) {
    if (nameAt(node) !== name || isOwner(node)) continue;
    if (node >= total.addedUntil) isInside.fill(1, calls.firstStack[node], calls.endStack[node]);
    addOnce(total, node);
    addOnce(costAt(lines, calls.site[node], calls.site[node]), node);
    const above = calls.parent[node];
    if (above && !isOwner(above) && nameAt(above) !== name) addOnce(costAt(callers, nameAt(above), calls.site[above]), node);
  }
  for (let node = 1; node < calls.count; node++) {
    const above = calls.parent[node];
    if (nameAt(above) === name && nameAt(node) !== name && !isOwner(above)) addOnce(costAt(callees, nameAt(node), calls.site[node]), node);
  }
  chargedNodes.forEach((node, stack) => { if (nameAt(node) === name) addStacks(self, costs, stack, stack + 1); });
  const [byLine, byCaller, byCallee] = [lines, callers, callees].map((all) => heaviestFirst(all.values()).filter(({ size }) => size));
  return { total, self, isInside, lines: byLine, callers: byCaller, callees: byCallee };
}
