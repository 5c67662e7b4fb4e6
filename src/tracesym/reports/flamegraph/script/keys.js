// The keyboard, and the buttons that step through a search's matches.

import { element } from "./elements.js";
import { reveal, zoomTo } from "./graph.js";
import { change, pathText } from "./state.js";

/** Handle the keys. `whenShown(action)` calls the action with the view, once the view is up to date. */
export function watchKeys(whenShown) {
  const step = (direction) => whenShown(({ search, selected, root }) => {
    const box = search?.nextMatch(selected ?? root, direction, root);
    if (box) reveal(box);
    else if (search?.hasAny) element("problem").textContent = "No match has a box in this view.";
  });
  element("previous").onclick = () => step(-1);
  element("finder").onsubmit = (event) => {
    event.preventDefault();
    if (document.activeElement === element("search")) element("scroller").focus();
    step(1);
  };
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (target.matches("input:not([type=checkbox])")) {
      if (key !== "Escape") return;
      element("scroller").focus();
    } else if (key === "/") {
      element("search").select();
      element("search").focus();
    } else if (key === "n" || key === "N") {
      step(key === "n" ? 1 : -1);
    } else if (key === "Escape") {
      whenShown(zoomOut);
    } else if (key === "Enter" && !target.matches("button, select, input")) {
      whenShown(({ selected }) => selected && zoomTo(selected));
    } else if (key.startsWith("Arrow") && !target.matches("select")) {
      whenShown((view) => move(key, view));
    } else {
      return;
    }
    event.preventDefault();
  });
}

function zoomOut({ zoomed, skipped }) {
  change({ zoom: pathText((skipped ? zoomed : zoomed.parent ?? zoomed).path), skip: "" });
}

function move(key, { selected, zoomed }) {
  const box = selected ?? zoomed, siblings = box.parent?.children ?? [box], place = siblings.indexOf(box);
  const target = { ArrowUp: box.parent, ArrowDown: box.children[0], ArrowLeft: siblings[place - 1], ArrowRight: siblings[place + 1] }[key];
  if (target) reveal(target, "moving");
}
