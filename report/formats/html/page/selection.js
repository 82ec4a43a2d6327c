// What the reader has chosen: {to} is one moment, and {from, to} the change between two.
// A moment lasts until the next change, so `fromNs` and `toNs` may say when in it.

import { scopeWords, timeWords } from "words.js";

export const readSelection = (space, { from, to }) =>
  from ? space.readChange(from, to) : space.read(to);

/** The range between two moments in either order, or one moment if they are the same. */
export function selectionBetween(space, one, other) {
  if (one === other) return { to: one };
  const isInOrder = space.moments.indexOf(one) < space.moments.indexOf(other);
  return isInOrder ? { from: one, to: other } : { from: other, to: one };
}

export const selectionTimes = (
  { from, to, fromNs = from?.time_ns, toNs = to.time_ns },
) => [fromNs, toNs];

/** What a mark is called on a button. */
export function markLabel(name, process) {
  return { peak: "Peak", oom: "Out of memory", end: process.running ? "Latest" : "End" }[name];
}

export function selectionTitle(selection, process) {
  const { from, to } = selection;
  const [fromNs, toNs] = selectionTimes(selection);
  if (from) {
    const stepNs = Math.max(Math.min((toNs - fromNs) / 10, toNs / 100), 1);
    return `Gained from ${timeWords(fromNs, stepNs)} to ${timeWords(toNs, stepNs)}`;
  }
  const time = timeWords(toNs);
  switch (to.name) {
    case "total":
      return "Total allocated";
    case "peak":
      return `Held at the peak (${time}${scopeWords(to.scope)})`;
    case "oom":
      return `Held at the out-of-memory (${time})`;
    case "end":
      return process.running ? `Held at the latest update (${time})` : "Still held at the end";
    default:
      return `Held at ${time}`;
  }
}
