// The cost of a search's matches, and the order in which to step through their boxes.

import { calls, chargedNodes, nameAt, sumAt } from "./calls.js";
import { addStacks, newCost } from "./selection.js";

export class Search {
  /** `match` is a result of `matchSites`. */
  constructor(match, costs) {
    Object.assign(this, match, { hasAny: match.isSiteMatch.includes(1), cost: newCost(), names: new Set(), isBoxMatch: new Map() });
    for (let node = 1, addedUntil = 0; this.hasAny && node < calls.count; node++) {
      if (!sumAt(costs.sums.size, node)) {
        node = calls.end[node] - 1;
      } else if (this.isSiteMatch[calls.site[node]]) {
        this.names.add(nameAt(node));
        if (node >= addedUntil) addStacks(this.cost, costs, calls.firstStack[node], calls.endStack[node]);
        addedUntil = Math.max(addedUntil, calls.end[node]);
      }
    }
    // A function whose memory was freed since the first dump still has a row in the table.
    chargedNodes.forEach((node, stack) => { if (costs.old[stack] && this.isSiteMatch[calls.site[node]]) this.names.add(nameAt(node)); });
  }

  matches(box) {
    const isMatch = (node) => this.isSiteMatch[calls.site[node]] && sumAt(box.graph.costs.sums.size, node) > 0;
    if (!this.isBoxMatch.has(box)) this.isBoxMatch.set(box, box.nodes.some(isMatch));
    return this.isBoxMatch.get(box);
  }

  /** Return the next matching box under `root`, or with a `step` of -1 the previous. Parents come first. */
  nextMatch(box, step, root) {
    const leads = this.nodesThatLeadToAMatch(root.graph), isOnTheWay = (other) => other.nodes.some((node) => leads[node]);
    const last = (top) => {
      for (let below = top; below; below = top.children.findLast(isOnTheWay)) top = below;
      return top;
    };
    const following = (from) => {
      let next = from.children.find(isOnTheWay);
      for (; !next && from.parent; from = from.parent) next = from.parent.children.slice(from.parent.children.indexOf(from) + 1).find(isOnTheWay);
      return next ?? root;
    };
    const preceding = (from) => {
      const sibling = from.parent?.children.slice(0, from.parent.children.indexOf(from)).findLast(isOnTheWay);
      return sibling ? last(sibling) : from.parent ?? last(root);
    };
    for (let passes = 0; passes < 2;) {
      box = step > 0 ? following(box) : preceding(box);
      if (box === root) passes++;
      if (box.parent && this.matches(box)) return box;
    }
    return null;
  }

  nodesThatLeadToAMatch({ costs, isBottomUp }) {
    const { count, parent, site } = calls, leads = new Uint8Array(count);
    for (let node = 1; node < count; node++) leads[node] = this.isSiteMatch[site[node]] && sumAt(costs.sums.size, node) > 0;
    if (isBottomUp) for (let node = 1; node < count; node++) leads[node] |= leads[parent[node]];
    else for (let node = count - 1; node > 0; node--) leads[parent[node]] |= leads[node];
    return leads;
  }
}
