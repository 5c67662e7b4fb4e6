// The colours of the boxes, and the legend that explains them.

import { calls, runningSums } from "./calls.js";
import { data, hasBase, hasDumps, sites } from "./data.js";
import { make } from "./elements.js";
import { Costs } from "./selection.js";
import { state } from "./state.js";
import { terms, valueName } from "./words.js";

const HUES = [34, 95, 270, 190, 52, 150], RED = 4, BLUE = 216;
const STATE_HUES = new Map([["running", 130], ["runnable", 50], ["sleeping", 215], ["blocked", 8]]);
const stateTypes = data.noun === "slice" ? data.sampleTypes.filter(({ name }) => STATE_HUES.has(name)) : [];

/** The ways to colour this page, as pairs of a key and a title. The first is the default. */
export const COLOURINGS = hasBase ? [["change", "change"]] : [
  ...(stateTypes.length ? [["state", "running and waiting"]] : []),
  ["name", data.noun === "function" ? "library" : "name"],
  ...(hasDumps ? [["change", "change since dump 1"]] : []),
];

export class Colours {
  constructor(chosen, costs) {
    this.key = COLOURINGS.some(([key]) => key === state.colour) ? state.colour : COLOURINGS[0][0];
    this.isDark = document.documentElement.classList.contains("dark");
    const shown = this.key === "state" ? stateTypes.filter((type) => chosen.type === type || !stateTypes.includes(chosen.type)) : [];
    this.states = shown.map((type) => ({ type, sums: new Costs({ ...chosen, type }).sums.size }));
    this.leaked = data.leaks.length ? runningSums(costs.size.map((size, stack) => (data.owners[calls.owners[stack]].leak < 0 ? 0 : size))) : null;
    this.hasNegatives = costs.now.some((value) => value < 0);
    this.known = new Map();
  }

  /** Return `{ parts, leakShare }`. The parts fill a box from left to right, each as `[share, colour]`. */
  of(box) {
    if (!this.known.has(box)) this.known.set(box, { parts: this.parts(box), leakShare: this.leaked ? box.sum(this.leaked) / box.size : 0 });
    return this.known.get(box);
  }

  parts(box) {
    if (this.states.length) return this.states.map(({ type, sums }) => [box.sum(sums) / box.size, this.ofState(type)]);
    if (this.key === "change" || box.now < 0) {
      const growth = (box.now - box.old) / (Math.abs(box.now) + Math.abs(box.old) || 1);
      return [[1, this.colour(growth > 0 ? RED : BLUE, growth ? 85 : 0, 28 * Math.sqrt(Math.abs(growth)))]];
    }
    if (!box.parent || box.isOwner) return [[1, this.neutral]];
    const group = data.noun === "function" ? sites.library[box.site] : box.name;
    return [[1, this.colour(HUES[group % HUES.length], 75, 10 + box.name * 5 % 13)]];
  }

  get neutral() {
    return this.colour(215, 15, 6);
  }

  ofState({ name }) {
    return this.colour(STATE_HUES.get(name), name === "sleeping" ? 45 : 70, name === "sleeping" ? 6 : 20);
  }

  colour(hue, saturation, depth) {
    return `hsl(${hue} ${saturation * (this.isDark ? 0.7 : 1)}% ${this.isDark ? 22 + depth / 2 : 90 - depth}%)`;
  }

  get legend() {
    const parts = this.states.map(({ type }) => make("span", [valueName(type)], { style: `background: ${this.ofState(type)}` }));
    if (parts.length) parts.unshift(parts.length > 1 ? "Each box is split by its share of " : "Every box is ");
    if (hasBase) parts.push(`Against ${data.baseTitle}, red grew and blue shrank. A box's width is the sum of both profiles. ~ marks a change within sampling noise. `);
    else if (this.key === "change") parts.push("Since dump 1, red grew and blue shrank. ");
    else if (this.hasNegatives) parts.push("A blue box has a negative cost. ");
    if (this.leaked) parts.push("A red underline shows the share of a box that leaks. ");
    if (data.noun === "class" && !data.isByDominators) {
      parts.push(`Each object is ${terms.total} under its shortest path from a root. For the retained sizes, make the page with --tree dominators. `);
    }
    return [...parts, data.comments.join(" ")].filter(Boolean);
  }
}
