// Which sites match the text in the search box. The page says how the text was understood.

import { OWNER, data, siteCount, sites } from "./data.js";

const LONGEST_WAIT = 1500;
// A regular expression can take years, and only a worker can be stopped.
const WORKER = `onmessage = ({ data: [pattern, texts] }) =>
  postMessage(Uint8Array.from(texts, (text) => text !== "" && pattern.test(text)));`;
const lowerCaseTexts = data.texts.map((text) => text.toLowerCase());
let worker = null;

/** Return `{ isSiteMatch, reading }`, or `{ isSiteMatch, problem }`. The input is tried as text, then as FILE:LINE, then as a regular expression. */
export async function matchSites(typed) {
  worker?.terminate();
  const wanted = typed.trim().replace(/ \[kernel\]$/, ""), [, file, line] = wanted.match(/^(.+):(\d+)$/) ?? [];
  const containing = (part) => lowerCaseTexts.map((text) => text.includes(part.toLowerCase()));
  let isSiteMatch = sitesWith(containing(wanted));
  if (isSiteMatch.includes(1)) return { isSiteMatch, reading: "as text" };
  if (file) {
    const isFile = containing(file);
    isSiteMatch = isSiteMatch.map((_, site) => isFile[sites.file[site]] && sites.line[site] === Number(line));
    if (isSiteMatch.includes(1)) return { isSiteMatch, reading: "as a file and line" };
  }
  let pattern;
  try {
    pattern = new RegExp(wanted, "i");
  } catch {
    return { isSiteMatch, problem: "No name has this text, and it is not a regular expression." };
  }
  const isTextMatch = await testAll(pattern);
  if (!isTextMatch) return { isSiteMatch, problem: "This regular expression takes too long. Avoid a repeat inside a repeat, as in (.*x)+." };
  return { isSiteMatch: sitesWith(isTextMatch), reading: "as a regular expression" };
}

function sitesWith(isTextMatch) {
  return Uint8Array.from({ length: siteCount }, (_, site) => sites.role[site] !== OWNER
    && (isTextMatch[sites.name[site]] || isTextMatch[sites.file[site]] || isTextMatch[sites.library[site]]));
}

/** Return whether each text matches, or null if that takes too long. */
function testAll(pattern) {
  const address = URL.createObjectURL(new Blob([WORKER])), own = worker = new Worker(address);
  own.postMessage([pattern, data.texts]);
  return new Promise((answer) => {
    own.onmessage = (event) => answer(event.data);
    setTimeout(answer, LONGEST_WAIT, null);
  }).finally(() => {
    own.terminate();
    URL.revokeObjectURL(address);
  });
}
