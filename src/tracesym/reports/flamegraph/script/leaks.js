// The list of the leaks that `tracesym leaks` finds. Choosing one narrows the page to its stacks.

import { calls } from "./calls.js";
import { data, hasDumps } from "./data.js";
import { button, element, historyOf, make, row } from "./elements.js";
import { Costs, chosenDump } from "./selection.js";
import { UNZOOMED, change } from "./state.js";
import { counted, signed } from "./words.js";

const BYTES = { unit: "bytes" };

export function showLeaks({ chosen }) {
  if (!hasDumps || !data.leaks.length) return;
  const every = new Costs({ ...chosen, ...chosenDump(""), lastStep: data.seconds.length, isChosenOwner: data.owners.map(({ leak }) => leak >= 0) });
  const histories = every.histories(data.leaks.length + 1, (stack) => data.owners[calls.owners[stack]].leak);
  const choose = (key, name, process = "") => () => change({
    leak: chosen.leak === key ? "" : key, process: chosen.leak === key ? "" : process, thread: "", ...UNZOOMED,
    frame: "", name: data.texts.includes(name) ? data.texts.indexOf(name).toString(36) : "",
  });
  const rows = data.leaks.map(({ name, place, bytesPerMinute }, index) => {
    const process = data.dumpSeconds.length > 1 ? data.owners.find(({ leak }) => leak === index)?.process : "";
    const dumpCount = new Map(data.dumpSeconds).get(process)?.length;
    return row([
      button([name, place, process && `of ${process}`].filter(Boolean).join(" "), choose(String(index), name, process)),
      `${signed(Math.round(bytesPerMinute), BYTES)}/min`, historyOf(histories[index].subarray(0, dumpCount)),
    ], { className: "leak", ariaCurrent: String(chosen.leak === String(index)) });
  });
  const toggle = chosen.leak ? button("Show all stacks", choose(chosen.leak)) : button("Show only leaks", choose("all"));
  const fastest = data.leakCount > rows.length ? `The ${rows.length} fastest of ` : "";
  element("leaks").replaceChildren(make("h2", [`${fastest}${counted(data.leakCount, "leak")} over all the dumps `, toggle]), make("table", rows));
  element("leaks").hidden = false;
}
