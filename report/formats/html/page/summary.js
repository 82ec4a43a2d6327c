// The top of the page: the command, what went wrong, and a space's main figures.

import { byId, html, quiet, setChildren } from "dom.js";
import { summaryElements } from "sites.js";
import {
  changeWords,
  countedWords,
  countWords,
  scopeWords,
  shareWords,
  sizeWords,
  splitSummary,
  timeWords,
} from "words.js";

export function showHeading(process) {
  const [program = "a program", ...words] = process.command;
  const command = [program.split("/").at(-1), ...words].join(" ");
  globalThis.document.title = `${command} · gpumemtrace`;
  byId("command").textContent = command;
  byId("command").title = process.command.join(" ");
  byId("ending").textContent = `${process.identity} on ${process.host} ${process.ending}`;
}

export const alertBox = (kind, ...children) => html("div", { class: `alert ${kind}` }, ...children);

function oomAlert(oom) {
  const gap = oom.largest_gap_bytes;
  return alertBox(
    "grave",
    html("strong", {}, `Out of memory at ${timeWords(oom.time_ns)}${scopeWords(oom.scope)}: `),
    oom.pool ?? oom.call ?? "the program",
    oom.requested_bytes === null ? " failed" : ` asked for ${sizeWords(oom.requested_bytes)}`,
    oom.free_bytes !== null && `; ${sizeWords(oom.free_bytes)} free`,
    gap !== null && `; the largest gap in its cache was ${sizeWords(gap)}`,
    html("p", { class: "code" }, summaryElements(oom.stack)),
  );
}

export function showAlerts(run, process) {
  const errors = process.errors.reduce((sum, error) => sum + error.count, 0);
  const remarks = [...new Set([...process.notes, ...run.warnings])];
  setChildren(
    byId("alerts"),
    process.ooms.filter((oom) => oom.fatal).map(oomAlert),
    errors > 0 &&
      alertBox("grave", html("strong", {}, countedWords(errors, "error")), ", listed below"),
    remarks.length > 0 && alertBox("", remarks.map((remark) => html("p", {}, remark))),
    !process.spaces.length && alertBox("", "This process has no memory on record."),
  );
}

export function showFigures(space) {
  const { peak, end, total } = space.marks;
  const capacity = space.gpu?.capacity_bytes;
  const figure = (title, bytes, remark) =>
    html(
      "div",
      {},
      html("dt", {}, space.sampled ? `${title} (sampled)` : title),
      html("dd", { class: "figure", title: `${countWords(bytes)} bytes` }, sizeWords(bytes)),
      html("dd", {}, quiet(remark)),
    );
  const [growth] = space.growing;
  const share = capacity > 0 ? `${shareWords(peak.bytes, capacity)} of the GPU, ` : "";
  setChildren(
    byId("figures"),
    figure("Peak", peak.bytes, `${share}at ${timeWords(peak.time_ns)}${scopeWords(peak.scope)}`),
    figure("Still held", end.bytes, countedWords(space.live_blocks, "block")),
    figure("Total allocated", total.bytes, countedWords(space.allocations, "allocation")),
    growth && html(
      "div",
      { class: "growing" },
      html("dt", {}, "Still growing"),
      html("dd", { class: "figure" }, `${changeWords(growth.bytes_per_second)}/s`),
      html("dd", { class: "name" }, quiet(splitSummary(growth.stack)[0])),
    ),
  );
}
