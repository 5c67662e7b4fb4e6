// The boxes of the graph. A box merges the call tree nodes that have the same path of names.
// Its children are computed on demand, since most boxes are too narrow ever to be drawn.

import { addNode, addStack, calls, costAt, heaviestFirst, isOwner, newCost } from "./calls.js";
import { sites } from "./data.js";

export class Box {
  /** Create an empty box. `graph` is `{ stacks, nodes, isBottomUp, isMerged }`. */
  constructor(graph, parent = null, site = -1) {
    Object.assign(this, newCost(), { graph, parent, site, depth: parent ? parent.depth + 1 : 0 });
    this.nodes = [];
    this.stacks = []; // In the bottom-up view, this holds the stack that led to each node.
  }

  static root(graph) {
    const root = new Box(graph);
    root.add(0);
    return root;
  }

  add(node, stack) {
    this.nodes.push(node);
    if (stack !== undefined) this.stacks.push(stack);
    this.addCost(this, this.nodes.length - 1);
  }

  addCost(cost, index) {
    if (this.stacks.length) addStack(cost, this.graph.stacks, this.stacks[index]);
    else addNode(cost, this.graph.nodes, this.nodes[index]);
  }

  get name() {
    return sites.name[this.site];
  }

  get path() {
    const names = [];
    for (let box = this; box.parent; box = box.parent) names.push(box.name);
    return names.reverse();
  }

  get children() {
    if (this.known) return this.known;
    const byName = new Map();
    const add = (node, stack) => {
      const name = sites.name[calls.site[node]];
      let child = byName.get(name);
      if (!child) byName.set(name, child = new Box(this.graph, this, calls.site[node]));
      child.add(node, stack);
    };
    if (this.graph.isBottomUp) this.eachCaller(add);
    else this.nodes.forEach((node) => this.eachCallee(node, add));
    return this.known = heaviestFirst(byName.values());
  }

  eachCallee(node, add) {
    for (let child = node + 1; child < calls.end[node]; child = calls.end[child]) {
      if (!this.graph.nodes.size[child]) continue;
      if (this.graph.isMerged && isOwner(child)) this.eachCallee(child, add);
      else add(child);
    }
  }

  eachCaller(add) {
    const { stacks, isMerged } = this.graph;
    const addShown = (node, stack) => { if (node && !(isMerged && isOwner(node))) add(node, stack); };
    if (this.parent) this.nodes.forEach((node, index) => addShown(calls.parent[node], this.stacks[index]));
    else calls.leaves.forEach((leaf, stack) => { if (stacks.now[stack] || stacks.old[stack]) addShown(leaf, stack); });
  }

  /** The box's cost, split by source line and library. */
  get lines() {
    const bySite = new Map();
    this.nodes.forEach((node, index) => this.addCost(costAt(bySite, calls.site[node], calls.site[node]), index));
    return this.parent && !isOwner(this.nodes[0]) ? heaviestFirst(bySite.values()) : [];
  }

  /** The box's own cost: its total minus the cost of its children. */
  get self() {
    const rest = (side) => this.children.reduce((sum, child) => sum - child[side], this[side]);
    return { now: rest("now"), old: rest("old") };
  }

  /** Follow a path of names down from this box, and return the deepest box that exists. */
  follow(path) {
    let box = this;
    for (const name of path) {
      const child = box.children.find((candidate) => candidate.name === name);
      if (!child) break;
      box = child;
    }
    return box;
  }

  isWithin(other) {
    let box = this;
    while (box && box !== other) box = box.parent;
    return box === other;
  }
}

/** Return the path of names from the root to a function's heaviest call. */
export function pathTo(name, { nodes, isBottomUp, isMerged }) {
  if (isBottomUp) return [name];
  let heaviest = 0;
  for (let node = 1; node < calls.count; node++) {
    if (sites.name[calls.site[node]] === name && nodes.size[node] > (heaviest && nodes.size[heaviest])) heaviest = node;
  }
  const path = [];
  for (let node = heaviest; node && !(isMerged && isOwner(node)); node = calls.parent[node]) path.push(sites.name[calls.site[node]]);
  return path.reverse();
}
