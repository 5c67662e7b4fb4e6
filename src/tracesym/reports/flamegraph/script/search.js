// The search, which finds the sites and boxes that match some text, and their total cost.

import { addNode, calls, newCost } from "./calls.js";
import { data, siteCount, sites } from "./data.js";

export const MOST_MATCHES = 1000;

export class Search {
  constructor(text, root) {
    const matchesText = data.texts.map(tester(text.trim().replace(/ \[kernel\]$/, "")));
    this.isSiteMatch = Uint8Array.from({ length: siteCount }, (_, site) =>
      matchesText[sites.name[site]] || matchesText[sites.file[site]] || matchesText[sites.library[site]]);
    this.hasAny = this.isSiteMatch.includes(1);
    this.cost = this.costIn(root.graph.nodes);
    this.verdicts = new Map();
    this.boxes = this.cost.size ? this.boxesUnder(root) : [];
  }

  matches(box) {
    if (!this.verdicts.has(box)) this.verdicts.set(box, box.nodes.some((node) => this.isSiteMatch[calls.site[node]]));
    return this.verdicts.get(box);
  }

  costIn(nodes) {
    const cost = newCost();
    for (let node = 1; node < calls.count;) {
      const isMatch = this.isSiteMatch[calls.site[node]];
      if (isMatch) addNode(cost, nodes, node);
      node = isMatch || !nodes.size[node] ? calls.end[node] : node + 1;
    }
    return cost;
  }

  /** Return the matching boxes from left to right, with parents before their children. */
  boxesUnder(root) {
    const leadsToMatch = this.nodesThatLeadToAMatch(root.graph), found = [], waiting = [root];
    while (waiting.length && found.length < MOST_MATCHES) {
      const box = waiting.pop();
      if (this.matches(box)) found.push(box);
      for (const child of box.children.toReversed()) if (child.nodes.some((node) => leadsToMatch[node])) waiting.push(child);
    }
    return found;
  }

  nodesThatLeadToAMatch({ nodes, isBottomUp }) {
    const leads = calls.site.map((site, node) => nodes.size[node] && this.isSiteMatch[site]);
    if (isBottomUp) for (let node = 1; node < calls.count; node++) leads[node] |= leads[calls.parent[node]];
    else for (let node = calls.count - 1; node > 0; node--) leads[calls.parent[node]] |= leads[node];
    return leads;
  }
}

/** Return a test for the search text, both as a regex and literally, so `f(int)` finds itself.
 * A name such as `[vdso]` is matched only literally, as its regex would match almost anything. */
function tester(wanted) {
  const lowerCase = wanted.toLowerCase();
  const isBracketedName = /^\[[^\]]{3,}\]$/.test(wanted) && data.texts.some((text) => text.toLowerCase().includes(lowerCase));
  let expression = null;
  try {
    if (!isBracketedName) expression = new RegExp(wanted, "i");
  } catch {
    // The text is not a valid regular expression, so it is matched only literally.
  }
  return (text) => text !== "" && (text.toLowerCase().includes(lowerCase) || Boolean(expression?.test(text)));
}
