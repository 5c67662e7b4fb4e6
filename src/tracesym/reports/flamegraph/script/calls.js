// The call tree, with a node for each source line. Nodes are numbered depth first from the root, 0,
// so a node's descendants have the numbers between the node's own number and its `end`.

import { ALLOCATOR, OWNER, columns, data, hasBase, sites } from "./data.js";

export const calls = buildTree();

function buildTree() {
  const { shared, restLengths, rests, siteCounts, chains, firstOwner } = columns;
  const chainStarts = new Int32Array(siteCounts.length + 1);
  siteCounts.forEach((count, location) => { chainStarts[location + 1] = chainStarts[location] + count; });
  let count = 1;
  for (let index = 0; index < rests.length; index++) count += siteCounts[rests[index]];

  const parent = new Int32Array(count), site = new Int32Array(count), end = new Int32Array(count);
  const leaves = new Int32Array(shared.length), owners = new Int32Array(shared.length);
  const nodeAtDepth = [0];
  site[0] = -1;
  for (let stack = 0, next = 1, position = 0; stack < shared.length; stack++) {
    let depth = shared[stack], node = nodeAtDepth[depth];
    owners[stack] = depth ? owners[stack - 1] : rests[position] - firstOwner[0];
    for (const stop = position + restLengths[stack]; position < stop; position++) {
      for (let link = chainStarts[rests[position]]; link < chainStarts[rests[position] + 1]; link++) {
        parent[next] = node;
        site[next] = chains[link];
        node = next++;
      }
      nodeAtDepth[++depth] = node;
    }
    leaves[stack] = node;
  }
  for (let node = count - 1; node >= 0; node--) {
    end[node] ||= node + 1;
    end[parent[node]] ||= end[node];
  }
  return { count, parent, site, end, leaves, owners };
}

export function isOwner(node) {
  return sites.role[calls.site[node]] === OWNER;
}

/** Call `visit(stack, step, value)` for each cost that was added to a stack at some step. */
export function eachChange(type, visit) {
  const { stackGaps, steps, values } = columns;
  const first = data.sampleTypes.indexOf(type) * steps.length;
  for (let row = 0, stack = 0; row < steps.length; row++) visit(stack += stackGaps[row], steps[row], values[first + row]);
}

/** Return each stack's cost in a selection (`now`), and in the base profile (`old`). */
export function stackCosts({ type, isChosenOwner, firstStep, lastStep }) {
  const now = new Float64Array(calls.leaves.length), old = new Float64Array(calls.leaves.length);
  eachChange(type, (stack, step, value) => {
    if (isChosenOwner[calls.owners[stack]] && firstStep <= step && step <= lastStep) (hasBase && !step ? old : now)[stack] += value;
  });
  return { now, old };
}

/** Return each node's total cost. `size`, the node's width, is a sum of absolute values. */
export function nodeCosts(stacks) {
  const { count, parent, leaves } = calls;
  const now = new Float64Array(count), size = new Float64Array(count), old = new Float64Array(hasBase ? count : 0);
  leaves.forEach((leaf, stack) => {
    now[leaf] += stacks.now[stack];
    size[leaf] += Math.abs(stacks.now[stack]) + Math.abs(stacks.old[stack]);
    if (hasBase) old[leaf] += stacks.old[stack];
  });
  for (let node = count - 1; node > 0; node--) {
    if (!size[node]) continue;
    now[parent[node]] += now[node];
    size[parent[node]] += size[node];
    if (hasBase) old[parent[node]] += old[node];
  }
  return { now, old, size };
}

/** Return the first caller outside the allocator, as `top` does, or the leaf if there is none. */
export function chargedNode(leaf) {
  let node = leaf;
  while (sites.role[calls.site[node]] === ALLOCATOR) node = calls.parent[node];
  return node && !isOwner(node) ? node : leaf;
}

export function newCost() {
  return { now: 0, old: 0, size: 0 };
}

export function addNode(cost, nodes, node) {
  cost.now += nodes.now[node];
  cost.size += nodes.size[node];
  if (hasBase) cost.old += nodes.old[node];
}

export function addStack(cost, stacks, stack) {
  cost.now += stacks.now[stack];
  cost.old += stacks.old[stack];
  cost.size += Math.abs(stacks.now[stack]) + Math.abs(stacks.old[stack]);
}

/** Return the cost that a Map holds for a key, first adding a zero cost if the key is new. */
export function costAt(costs, key, site) {
  if (!costs.has(key)) costs.set(key, { now: 0, old: 0, size: 0, site });
  return costs.get(key);
}

export function heaviestFirst(costs) {
  return [...costs].sort((a, b) => b.size - a.size || a.site - b.site);
}
