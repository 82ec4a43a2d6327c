// The top of the page: the command, what went wrong, and a space's main figures.

import { byId, html, quiet, setChildren } from "dom.js";
import { summaryElements } from "sites.js";
import {
  countedWords,
  countWords,
  scopeWords,
  shareWords,
  sizeWords,
  staleWords,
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

const FINDINGS_SHOWN = 3;

function findingAlert({ heading, evidence, lines, next_step: nextStep, grave }) {
  const line = ([lead, summary]) =>
    html("p", {}, quiet(`${lead} `), html("span", { class: "code" }, summaryElements(summary)));
  return alertBox(
    `finding ${grave ? "grave" : ""}`,
    html("strong", {}, heading),
    html("p", {}, evidence),
    lines.map(line),
    html("p", { class: "step" }, nextStep),
  );
}

export function showAlerts(run, process) {
  const alerts = run.findings.map(findingAlert);
  const further = alerts.slice(FINDINGS_SHOWN);
  const remarks = [...new Set([...process.notes, ...run.warnings])];
  setChildren(
    byId("alerts"),
    alerts.slice(0, FINDINGS_SHOWN),
    further.length > 0 &&
      html(
        "details",
        {},
        html("summary", {}, countedWords(further.length, "more finding")),
        further,
      ),
    remarks.length > 0 && alertBox("", remarks.map((remark) => html("p", {}, remark))),
    !process.spaces.length && !process.resident &&
      alertBox("", "This process has no memory on record."),
  );
}

export function showFigures(space) {
  const { peak, end, total } = space.marks;
  const capacity = space.gpu?.capacity_bytes;
  const figure = (title, bytes, remark) =>
    html(
      "div",
      {},
      html("dt", {}, title, space.sampled && " (sampled)", staleWords(space)),
      html("dd", { class: "figure", title: `${countWords(bytes)} bytes` }, sizeWords(bytes)),
      html("dd", {}, quiet(remark)),
    );
  const share = capacity > 0 ? `${shareWords(peak.bytes, capacity)} of the GPU, ` : "";
  setChildren(
    byId("figures"),
    figure("Peak", peak.bytes, `${share}at ${timeWords(peak.time_ns)}${scopeWords(peak.scope)}`),
    figure("Still held", end.bytes, countedWords(space.live_blocks, "block")),
    figure("Total allocated", total.bytes, countedWords(space.allocations, "allocation")),
  );
}
