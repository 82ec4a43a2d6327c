// Figures as people read them, in the forms of the text report. null is "unknown".

const known = (format) => (value) => value === null ? "unknown" : format(value);

export const sizeWords = known((bytes) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let size = Math.abs(bytes);
  let unit = 0;
  for (; Math.round(size * 10) >= 10240; unit++) size /= 1024;
  const digits = unit ? (Math.round(size * 10) / 10).toFixed(1) : size;
  return `${bytes < 0 ? "-" : ""}${digits} ${units[unit]}`;
});

export const changeWords = known((bytes) => (bytes > 0 ? "+" : "") + sizeWords(bytes));

export const countWords = known((count) => count.toLocaleString("en-US"));

export const countedWords = (count, noun) =>
  `${countWords(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Precise enough to tell apart times that are `stepNs` apart. */
export function timeWords(ns, stepNs = Math.min(ns / 100, 1e9)) {
  if (ns === null) return "unknown";
  if (ns === 0) return "0s";
  const unitNs = ns < 1e9 ? 1e6 : 1e9;
  const decimals = Math.max(0, Math.min(6, Math.ceil(Math.log10(unitNs / stepNs))));
  const amount = Number((ns / unitNs).toFixed(decimals));
  if (ns < 1e9) return `${amount}ms`;
  if (amount < 60) return `${amount}s`;
  const padded = (number) => (number < 10 ? "0" : "") + number;
  const minutes = Math.floor(amount / 60);
  const seconds = Number((amount % 60).toFixed(decimals));
  const lead = minutes < 60
    ? `${minutes}m`
    : `${Math.floor(minutes / 60)}h${padded(minutes % 60)}m`;
  return seconds ? `${lead}${padded(seconds)}s` : lead;
}

export function shareWords(part, whole) {
  const percent = whole > 0 ? 100 * part / whole : 0;
  if (percent > 0 && percent < 0.5) return "<1%";
  return `${percent > 99 && part < whole ? 99 : Math.round(percent)}%`;
}

export const peakWords = (space) => (space.sampled ? "~" : "") + sizeWords(space.peak_bytes);

export const staleWords = (figures) => figures.may_be_stale ? " (possibly stale)" : "";

export const scopeWords = (scope) => scope ? `, in “${scope}”` : "";

/** "double free" for double_free. */
export const nameWords = (name) => name.replaceAll("_", " ");

const SEPARATOR = " < ";

/** A site's summary as its innermost frame, and the rest with their separators. */
export function splitSummary(summary) {
  const end = summary.indexOf(SEPARATOR);
  return end < 0 ? [summary, ""] : [summary.slice(0, end), summary.slice(end)];
}
