// The cost of each function over the whole selection. A recursive stack counts only once.

import { addNode, addStack, calls, chargedNode, costAt, heaviestFirst, isOwner, newCost } from "./calls.js";
import { OWNER, data, sites } from "./data.js";

/** Call `visit(node, site)` for each node that has a cost, except processes and threads. */
function eachNode(nodes, visit) {
  for (let node = 1; node < calls.count;) {
    if (!nodes.size[node]) {
      node = calls.end[node];
      continue;
    }
    if (sites.role[calls.site[node]] !== OWNER) visit(node, calls.site[node]);
    node++;
  }
}

/** Add a node's cost to a key, unless an ancestor of the node was already added to that key. */
function addOnce(costs, key, site, nodes, node) {
  const cost = costAt(costs, key, site);
  if (node < cost.addedUntil) return;
  cost.addedUntil = calls.end[node];
  addNode(cost, nodes, node);
}

/** Return the same rows as `tracesym top`, each as `{ site, self, total }`. */
export function functionRows({ stacks, nodes }) {
  const rows = new Array(data.texts.length), addedUntil = new Int32Array(data.texts.length);
  eachNode(nodes, (node, site) => {
    const name = sites.name[site];
    if (node < addedUntil[name]) return;
    addedUntil[name] = calls.end[node];
    addNode((rows[name] ??= { site, self: newCost(), total: newCost() }).total, nodes, node);
  });
  const refunds = new Map();
  calls.leaves.forEach((leaf, stack) => {
    if (!leaf || isOwner(leaf) || !(stacks.now[stack] || stacks.old[stack])) return;
    const charged = chargedNode(leaf);
    addStack(rows[sites.name[calls.site[charged]]].self, stacks, stack);
    for (let node = leaf; node !== charged; node = calls.parent[node]) {
      if (isOutermost(node)) addStack(costAt(refunds, sites.name[calls.site[node]]), stacks, stack);
    }
  });
  for (const [name, refund] of refunds) for (const side of ["now", "old", "size"]) rows[name].total[side] -= refund[side];
  return rows.filter((row) => row.total.size);
}

let outermost;

/** Return whether none of a node's ancestors has the same name as the node. */
function isOutermost(node) {
  if (!outermost) {
    const until = new Int32Array(data.texts.length);
    outermost = new Uint8Array(calls.count);
    for (let other = 1; other < calls.count; other++) {
      const name = sites.name[calls.site[other]];
      if (other >= until[name]) [outermost[other], until[name]] = [1, calls.end[other]];
    }
  }
  return outermost[node];
}

/** Return a function's costs, counted as `tracesym callers` and `tracesym source` count them. */
export function neighbourhood(name, { stacks, nodes }) {
  const [whole, lines, callers, callees] = [new Map(), new Map(), new Map(), new Map()];
  eachNode(nodes, (node, site) => {
    const above = calls.parent[node], caller = above && !isOwner(above) ? sites.name[calls.site[above]] : -1;
    if (sites.name[site] === name) {
      addOnce(whole, name, site, nodes, node);
      addOnce(lines, site, site, nodes, node);
      if (caller >= 0 && caller !== name) addOnce(callers, caller, calls.site[above], nodes, node);
    } else if (caller === name) {
      addOnce(callees, sites.name[site], site, nodes, node);
    }
  });
  const self = newCost();
  calls.leaves.forEach((leaf, stack) => { if (sites.name[calls.site[leaf]] === name) addStack(self, stacks, stack); });
  const [byLine, byCaller, byCallee] = [lines, callers, callees].map((costs) => heaviestFirst(costs.values()));
  return { total: whole.get(name), self, lines: byLine, callers: byCaller, callees: byCallee };
}
