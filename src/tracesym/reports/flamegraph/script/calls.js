// The call tree, with a node for each source line. Nodes are numbered depth first from the root, 0.
// So a node's descendants are the nodes up to its `end`, and its stacks are `firstStack` up to `endStack`.

import { ALLOCATOR, OWNER, columns, pause, sites } from "./data.js";

export const stackCount = columns.shared.length;
export const calls = growTree();
await pause();
Object.assign(calls, closeTree());
await pause();

/** Each stack's self cost goes to its innermost node outside the allocator, as in `top`. */
export const chargedNodes = calls.leaves.map((leaf) => {
  let node = leaf;
  while (sites.role[calls.site[node]] === ALLOCATOR) node = calls.parent[node];
  return node && !isOwner(node) ? node : leaf;
});

function growTree() {
  const { shared, restLengths, rests, siteCounts, chains, firstOwner } = columns;
  const chainStarts = new Int32Array(siteCounts.length + 1);
  siteCounts.forEach((length, location) => { chainStarts[location + 1] = chainStarts[location] + length; });
  let count = 1;
  for (let index = 0; index < rests.length; index++) count += siteCounts[rests[index]];

  const parent = new Int32Array(count), site = new Int32Array(count), firstStack = new Int32Array(count);
  const leaves = new Int32Array(stackCount), owners = new Int32Array(stackCount);
  const nodeAtDepth = [0];
  site[0] = -1;
  for (let stack = 0, next = 1, position = 0; stack < stackCount; stack++) {
    let depth = shared[stack], node = nodeAtDepth[depth];
    owners[stack] = depth ? owners[stack - 1] : rests[position] - firstOwner[0];
    for (const stop = position + restLengths[stack]; position < stop; position++) {
      for (let link = chainStarts[rests[position]]; link < chainStarts[rests[position] + 1]; link++) {
        parent[next] = node;
        site[next] = chains[link];
        firstStack[next] = stack;
        node = next++;
      }
      nodeAtDepth[++depth] = node;
    }
    leaves[stack] = node;
  }
  return { count, parent, site, firstStack, leaves, owners };
}

function closeTree() {
  const { count, parent, leaves } = calls, end = new Int32Array(count), endStack = new Int32Array(count);
  leaves.forEach((leaf, stack) => { endStack[leaf] = stack + 1; });
  for (let node = count - 1; node >= 0; node--) {
    end[node] ||= node + 1;
    end[parent[node]] ||= end[node];
    if (endStack[node] > endStack[parent[node]]) endStack[parent[node]] = endStack[node];
  }
  return { end, endStack };
}

export function isOwner(node) {
  return sites.role[calls.site[node]] === OWNER;
}

export function nameAt(node) {
  return sites.name[calls.site[node]];
}

/** Return running sums of a value of each stack, from which `sumAt` gives any node's total. */
export function runningSums(values) {
  const sums = new Float64Array(stackCount + 1);
  for (let stack = 0; stack < stackCount; stack++) sums[stack + 1] = sums[stack] + values[stack];
  return sums;
}

export function sumAt(sums, node) {
  return sums[calls.endStack[node]] - sums[calls.firstStack[node]];
}
