// Finding the box that a function's name should lead to.

import { calls, isOwner, nameAt, sumAt } from "./calls.js";
import { zoomTo } from "./graph.js";
import { change, pathText } from "./state.js";

const HASH_MULTIPLIER = 0x9e3779b1;

/** Select a function without zooming, so that the table and the other figures stay as they are. */
export function selectFunction(name, view, isNear) {
  const box = boxOf(name, view, isNear);
  change(box ? { frame: pathText(box.path), name: "", open: "" } : { frame: "", name: name.toString(36), open: "" });
}

/** Zoom to a function's heaviest box. If the bottom-up view has none at its top, switch to top-down. */
export function zoomToFunction(name, view) {
  const box = boxOf(name, view, false);
  if (box) return zoomTo(box);
  const path = pathText(pathTo(name, view.costs, view.root.graph.isMerged));
  if (path) change({ view: "top-down", zoom: path, skip: "", frame: path, name: "" });
}

/** Return a function's box: next to the selected box if it has one there, or else its heaviest in the zoom. */
function boxOf(name, { root, selected, zoomed, costs }, isNear) {
  const near = isNear && selected && [selected.parent, ...selected.children].find((box) => box.parent && box.name === name);
  if (near) return near;
  if (root.graph.isBottomUp && zoomed !== root) return [zoomed, ...zoomed.children].find((box) => box.name === name);
  const box = root.follow(root.graph.isBottomUp ? [name] : pathTo(name, costs, root.graph.isMerged));
  return box.parent && box.name === name ? box : undefined;
}

/** Return the path of names to a function's heaviest top-down box. A box's nodes share the hash of their path. */
function pathTo(name, costs, isMerged) {
  const hashes = new Int32Array(calls.count), sizes = new Map();
  let heaviest = 0, largest = 0;
  for (let node = 1; node < calls.count; node++) {
    if (isMerged && isOwner(node)) continue;
    const mixed = Math.imul(hashes[calls.parent[node]] + nameAt(node), HASH_MULTIPLIER), hash = hashes[node] = mixed ^ mixed >>> 15;
    if (nameAt(node) !== name || isOwner(node)) continue;
    sizes.set(hash, (sizes.get(hash) ?? 0) + sumAt(costs.sums.size, node));
    if (sizes.get(hash) > largest) [heaviest, largest] = [node, sizes.get(hash)];
  }
  const path = [];
  for (let node = heaviest; node && !(isMerged && isOwner(node)); node = calls.parent[node]) path.push(nameAt(node));
  return path.reverse();
}
