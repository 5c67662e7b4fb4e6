// The selection, which every part of the page shows: a value, some stacks, and a dump or a time range.

import { calls, runningSums, stackCount } from "./calls.js";
import { columns, data, hasBase, hasDumps, hasTime, variances } from "./data.js";
import { state } from "./state.js";
import { seconds } from "./words.js";

const NO_SUMS = new Float64Array(stackCount + 1);

/** Return the selection without its zoom. Values from the URL may be invalid. */
export function selection() {
  const typeNamed = (name) => data.sampleTypes.find((type) => type.name === name);
  const known = (key) => (data.owners.some((owner) => owner[key] === state[key]) ? state[key] : "");
  const process = known("process"), thread = known("thread");
  const leak = data.leaks.length && (state.leak === "all" || data.leaks[state.leak]?.name) ? state.leak : "";
  const isChosenOwner = data.owners.map((owner) => (!process || owner.process === process) && (!thread || owner.thread === thread)
    && (!leak || (leak === "all" ? owner.leak >= 0 : owner.leak === Number(leak))));
  return { type: typeNamed(state.type) ?? typeNamed(data.defaultType), process, thread, leak, isChosenOwner, ...(hasDumps ? chosenDump(process) : chosenSteps()) };
}

/** Each process counts its own dumps, so the dumps have times only if one process is shown. */
export function chosenDump(process) {
  const series = data.dumpSeconds.filter(([title]) => !process || title === process).map(([, times]) => times);
  const dumpCount = Math.max(...series.map(({ length }) => length)), wanted = Number(state.dump);
  const lastStep = Number.isInteger(wanted) && wanted >= 1 ? Math.min(wanted, dumpCount) : dumpCount;
  return { firstStep: 0, lastStep, dumpCount, dumpTimes: series.length === 1 ? series[0] : null, hasFewer: series.some(({ length }) => length < lastStep) };
}

/** Return the fewest steps that cover the range in the URL. */
function chosenSteps() {
  const { length } = data.seconds;
  const whole = { firstStep: 0, lastStep: hasTime ? length - 2 : 1 };
  if (!hasTime || !(state.from || state.to)) return whole;
  const start = data.seconds[0], end = data.seconds.at(-1), from = Number(state.from || -Infinity), to = Number(state.to || Infinity);
  if (!(from < to)) return { ...whole, problem: "From must be earlier than To, so the whole recording is shown." };
  if (from >= end || to <= start) return { ...whole, problem: `That range is outside ${seconds(start)} to ${seconds(end)}, so the whole recording is shown.` };
  return { firstStep: Math.max(0, data.seconds.findLastIndex((edge) => edge <= from)), lastStep: Math.min(length - 2, data.seconds.findLastIndex((edge) => edge < to)) };
}

/** Return the index of the edge of a step that is nearest to a time. */
export function edgeNear(time) {
  const after = data.seconds.findIndex((edge) => edge >= time);
  if (after === -1) return data.seconds.length - 1;
  if (after === 0) return 0;
  return data.seconds[after] - time <= time - data.seconds[after - 1] ? after : after - 1;
}

/** Call `visit(stack, step, value)` for each cost that was added to a stack at some step. */
export function eachChange(type, visit) {
  const { stackGaps, steps, values } = columns;
  const first = data.sampleTypes.indexOf(type) * steps.length;
  for (let row = 0, stack = 0; row < steps.length; row++) visit(stack += stackGaps[row], steps[row], values[first + row]);
}

/** The cost of each stack in a selection. `old` is its cost in the base, or at the first dump. */
export class Costs {
  /** `isZoomed` has a flag for each stack. Without it, the stacks of all the chosen owners count. */
  constructor({ type, isChosenOwner, firstStep, lastStep, dumpCount }, isZoomed = null) {
    const isChosen = new Uint8Array(stackCount), now = new Float64Array(stackCount), old = new Float64Array(stackCount);
    for (let stack = 0; stack < stackCount; stack++) isChosen[stack] = isChosenOwner[calls.owners[stack]] && (!isZoomed || isZoomed[stack]);
    eachChange(type, (stack, step, value) => {
      if (!isChosen[stack] || step < firstStep || step > lastStep) return;
      const isOfBase = hasBase && step === 0;
      if (!isOfBase) now[stack] += value;
      if (isOfBase || (hasDumps && step === 1)) old[stack] += value;
    });
    // A box's width is its `size`, which stays positive if its cost is a difference.
    const size = now.map((value, stack) => Math.abs(value) + (hasBase ? Math.abs(old[stack]) : 0));
    const firstVariance = data.sampleTypes.indexOf(type) * stackCount;
    const variance = hasBase ? size.map((_, stack) => isChosen[stack] * variances[firstVariance + stack]) : null;
    const sums = { now: runningSums(now), old: runningSums(old), size: runningSums(size), variance: variance ? runningSums(variance) : NO_SUMS };
    Object.assign(this, { type, dumpCount, isChosen, now, old, size, sums });
  }

  /** Return the cost at each dump of each group of stacks. `groupOf(stack)` is below `count`, or undefined. */
  histories(count, groupOf) {
    const histories = Array.from({ length: count }, () => new Float64Array(this.dumpCount));
    eachChange(this.type, (stack, step, value) => {
      const group = this.isChosen[stack] ? groupOf(stack) : undefined;
      if (group !== undefined) histories[group][step - 1] += value;
    });
    for (const values of histories) for (let dump = 1; dump < values.length; dump++) values[dump] += values[dump - 1];
    return histories;
  }
}

export function newCost(site) {
  return { now: 0, old: 0, size: 0, variance: 0, addedUntil: 0, site };
}

/** Add the stacks from `first` up to `end` to a cost. */
export function addStacks(cost, { sums }, first, end) {
  cost.now += sums.now[end] - sums.now[first];
  cost.old += sums.old[end] - sums.old[first];
  cost.size += sums.size[end] - sums.size[first];
  cost.variance += sums.variance[end] - sums.variance[first];
}

/** Return the cost that a Map holds for a key, first adding a zero cost if the key is new. */
export function costAt(costs, key, site) {
  if (!costs.has(key)) costs.set(key, newCost(site));
  return costs.get(key);
}

export function heaviestFirst(costs) {
  return [...costs].sort((a, b) => b.size - a.size || a.site - b.site);
}
