// The boxes of the graph. A box merges the call tree nodes that have the same path of names.
// Its children are computed on demand, since most boxes are too narrow ever to be drawn.

import { calls, chargedNodes, isOwner, nameAt, stackCount, sumAt } from "./calls.js";
import { OWNER, data, sites } from "./data.js";
import { addStacks, costAt, heaviestFirst, newCost } from "./selection.js";

// A stack adds at most one node to a box's children, so these buffers are large enough for the children of any box.
const foundNodes = new Int32Array(stackCount), foundStacks = new Int32Array(stackCount);
const placeOfName = new Int32Array(data.texts.length);

export class Box {
  /** `graph` is `{ costs, isBottomUp, isMerged }`. Bottom-up, `stacks` has the stack that led to each node. */
  constructor(graph, parent = null, nodes = Int32Array.of(0), stacks = null) {
    Object.assign(this, { graph, parent, nodes, stacks, site: calls.site[nodes[0]], depth: parent ? parent.depth + 1 : 0 });
    this.size = this.sum(graph.costs.sums.size);
  }

  get name() {
    return sites.name[this.site];
  }

  get isOwner() {
    return sites.role[this.site] === OWNER;
  }

  get now() {
    return this.knownNow ??= this.sum(this.graph.costs.sums.now);
  }

  get old() {
    return this.knownOld ??= this.sum(this.graph.costs.sums.old);
  }

  get variance() {
    return this.sum(this.graph.costs.sums.variance);
  }

  /** Return the box's total of a value, given the value's running sums. */
  sum(sums) {
    const { nodes, stacks } = this;
    let total = 0;
    if (stacks) for (let index = 0; index < stacks.length; index++) total += sums[stacks[index] + 1] - sums[stacks[index]];
    else for (let index = 0; index < nodes.length; index++) total += sumAt(sums, nodes[index]);
    return total;
  }

  /** Call `visit(node, first, end)` with each of the box's nodes and the range of its stacks. */
  eachRange(visit) {
    this.nodes.forEach((node, index) => {
      if (this.stacks) visit(node, this.stacks[index], this.stacks[index] + 1);
      else visit(node, calls.firstStack[node], calls.endStack[node]);
    });
  }

  get path() {
    const names = [];
    for (let box = this; box.parent; box = box.parent) names.push(box.name);
    return names.reverse();
  }

  /** The children that have a cost, the heaviest first. Each keeps its nodes that had a cost only at other times. */
  get children() {
    return this.knownChildren ??= heaviestFirst(this.grouped(this.graph.isBottomUp ? this.findCallers() : this.findCallees()).filter(({ size }) => size));
  }

  findCallees() {
    const { isMerged } = this.graph, { end } = calls;
    let count = 0;
    for (const node of this.nodes) {
      for (let child = node + 1; child < end[node];) {
        const isSkipped = isMerged && isOwner(child);
        if (!isSkipped) foundNodes[count++] = child;
        child = isSkipped ? child + 1 : end[child];
      }
    }
    return count;
  }

  findCallers() {
    const { nodes, stacks, graph: { isMerged } } = this, length = stacks ? stacks.length : stackCount;
    let count = 0;
    for (let index = 0; index < length; index++) {
      const stack = stacks ? stacks[index] : index, node = stacks ? calls.parent[nodes[index]] : chargedNodes[stack];
      if (!node || (isMerged && isOwner(node))) continue;
      foundNodes[count] = node;
      foundStacks[count++] = stack;
    }
    return count;
  }

  /** Make a child of each name among the nodes that were just found, with a counting sort. */
  grouped(count) {
    const names = [], nodes = new Int32Array(count), stacks = this.graph.isBottomUp ? new Int32Array(count) : null;
    for (let index = 0; index < count; index++) {
      const name = nameAt(foundNodes[index]);
      if (!placeOfName[name]++) names.push(name);
    }
    let next = 0;
    const starts = names.map((name) => {
      const start = next;
      next += placeOfName[name];
      return placeOfName[name] = start;
    });
    for (let index = 0; index < count; index++) {
      const place = placeOfName[nameAt(foundNodes[index])]++;
      nodes[place] = foundNodes[index];
      if (stacks) stacks[place] = foundStacks[index];
    }
    return names.map((name, index) => {
      const range = [starts[index], placeOfName[name]];
      placeOfName[name] = 0;
      return new Box(this.graph, this, nodes.subarray(...range), stacks?.subarray(...range));
    });
  }

  /** The box's cost, split by source line and library. */
  get lines() {
    if (!this.parent || this.isOwner) return [];
    if (this.knownLines) return this.knownLines;
    const bySite = new Map();
    this.eachRange((node, first, end) => addStacks(costAt(bySite, calls.site[node], calls.site[node]), this.graph.costs, first, end));
    return this.knownLines = heaviestFirst(bySite.values()).filter(({ size }) => size);
  }

  /** The part of the box's cost that is its own, counted as the table counts it. */
  get self() {
    const own = newCost();
    this.eachRange((node, first, end) => {
      for (let stack = first; stack < end; stack++) if (chargedNodes[stack] === node) addStacks(own, this.graph.costs, stack, stack + 1);
    });
    return own;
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
