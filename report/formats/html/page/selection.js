// What the reader has chosen: {to} is one moment, and {from, to} the change between two.

import { scopeWords, timeWords } from "words.js";

export const readSelection = (space, { from, to }) =>
  from ? space.readChange(from, to) : space.read(to);

/** The range between two moments in either order, or one moment if they are the same. */
export function selectionBetween(space, one, other) {
  if (one === other) return { to: one };
  const isInOrder = space.moments.indexOf(one) < space.moments.indexOf(other);
  return isInOrder ? { from: one, to: other } : { from: other, to: one };
}

/** What a mark is called on a button. */
export function markLabel(name, process) {
  return { peak: "Peak", oom: "Out of memory", end: process.running ? "Latest" : "End" }[name];
}

export function selectionTitle({ from, to }, process) {
  if (from) {
    const stepNs = Math.max(Math.min((to.time_ns - from.time_ns) / 10, to.time_ns / 100), 1);
    return `Gained from ${timeWords(from.time_ns, stepNs)} to ${timeWords(to.time_ns, stepNs)}`;
  }
  const time = timeWords(to.time_ns);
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
