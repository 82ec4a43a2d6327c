// The tables at the foot of the page. One with no rows is left out.

import { bandColour, byId, html, setChildren } from "dom.js";
import { accountElements, siteTable } from "resident.js";
import { summaryElements } from "sites.js";
import { figureColumn, Table, textColumn } from "table.js";
import {
  changeWords,
  countWords,
  nameWords,
  peakWords,
  sizeWords,
  staleWords,
  timeWords,
} from "words.js";

const figure = (title, key, words) =>
  figureColumn(title, (row) => row[key], (value) => words(value));
const size = (title, key) => figure(title, key, sizeWords);
const count = (title, key) => figure(title, key, countWords);
const time = (title, key) => figure(title, key, timeWords);
const site = (title, key = "stack") => ({
  ...textColumn(title, (row) => row[key], "code"),
  words: summaryElements,
});
const gpu = figure("GPU", "device", (device) => device >= 0 ? device : "");

function card(title, rows, columns, kind = "") {
  return rows.length > 0 && html(
    "section",
    { class: `card ${kind}`, "aria-label": title },
    html("h2", {}, title),
    new Table().show(columns, [...rows]),
  );
}

function spaceCards(process, space) {
  const scopes = process.scopes.flatMap((scope) =>
    scope.usage.filter((usage) => usage.space === space.name).map((usage) => ({
      ...scope,
      ...usage,
    }))
  );
  return [
    card("Still growing", space.growing, [
      site("Site"),
      time("Since", "since_ns"),
      figure("Gained", "growth_bytes", changeWords),
      figure("Each second", "bytes_per_second", changeWords),
    ]),
    card("Scopes", scopes, [
      textColumn("Scope", (scope) => scope.path, "code"),
      count("Count", "count"),
      time("Time", "total_ns"),
      size("Peak", "peak_bytes"),
      figure("Peak increase", "peak_increase_bytes", changeWords),
      figure("Change", "delta_bytes", changeWords),
    ]),
  ];
}

function failureCards({ ooms, errors, largest_blocks: blocks = [] }) {
  return [
    card("Errors", errors, [
      textColumn("Error", (error) => nameWords(error.kind)),
      count("Count", "count"),
      time("At", "time_ns"),
      site("Site"),
      site("Allocated by", "allocation_stack"),
      site("Freed by", "free_stack"),
    ], "wide"),
    card("Out of memory", ooms, [
      site("Site"),
      time("At", "time_ns"),
      gpu,
      size("Asked for", "requested_bytes"),
      size("Free", "free_bytes"),
      figure("Recovered", "recovered", (recovered) => recovered ? "yes" : "no"),
    ]),
    card("The largest blocks at the out-of-memory", blocks, [
      site("Site"),
      size("Size", "bytes"),
      time("Age", "age_ns"),
    ]),
  ];
}

function activityCards({ kernels, transfers, contexts, probe, devices }) {
  const probeWords = (value, field) => (field.endsWith("_bytes") ? sizeWords : countWords)(value);
  const copies = Object.entries(transfers).map(([direction, sums]) => ({ direction, ...sums }));
  const isTimed = kernels.some((kernel) => kernel.total_ns !== null);
  return [
    card("Kernels", kernels, [
      {
        ...textColumn("Kernel", (kernel) => kernel.name ?? "unknown", "code clipped"),
        words: (name) => html("span", { title: name }, name),
      },
      count("Launches", "launches"),
      ...(isTimed ? [time("Time", "total_ns")] : []),
    ], "wide"),
    card("Contexts", contexts, [
      site("Made by"),
      gpu,
      time("Made", "created_ns"),
      figure("Destroyed", "destroyed_ns", (ns) => ns === null ? "" : timeWords(ns)),
      size("Size", "bytes"),
    ]),
    card("Copies", copies.filter((transfer) => transfer.copies > 0), [
      textColumn("Direction", (transfer) => nameWords(transfer.direction)),
      count("Copies", "copies"),
      size("Bytes", "bytes"),
    ]),
    card("Probe", devices.length ? Object.keys(probe) : [], [
      textColumn("Field", (field) => field, "code"),
      figureColumn("Value", (field) => probe[field], probeWords),
    ]),
  ];
}

function runCards({ processes, gpus }, open) {
  if (processes.length < 2) return [];
  const largest = (process, kind) =>
    process.spaces.filter((space) => space.kind === kind).sort((a, b) =>
      b.peak_bytes - a.peak_bytes
    )[0];
  const peak = (title, kind) =>
    figureColumn(
      title,
      (process) => largest(process, kind)?.peak_bytes ?? null,
      (bytes, process) => bytes !== null && peakWords(largest(process, kind)),
    );
  const link = (label, process) =>
    html("button", { type: "button", class: "plain link", onclick: () => open(process) }, label);
  const joint = (title, name) =>
    figureColumn(
      title,
      (each) => each[`${name}_bytes`],
      (bytes, each) =>
        (each[`${name}_is_exact`] || bytes === null ? "" : "at most ") + sizeWords(bytes) +
        staleWords(each),
    );
  return [
    card("Processes", processes, [
      { ...textColumn("Process", (process) => process.label), words: link },
      textColumn("Host", (process) => process.host),
      textColumn("Outcome", (process) => process.ending + staleWords(process)),
      peak("GPU peak", "device"),
      size("Resident peak", "resident_peak_bytes"),
      peak("Host peak", "host"),
    ], "wide"),
    card("GPUs, over all processes", gpus, [
      textColumn("GPU", (each) => `${each.name ?? "GPU"} (${each.device})`),
      textColumn("Host", (each) => each.host),
      count("Processes", "processes"),
      joint("Peak of blocks", "peak"),
      joint("With contexts", "peak_used"),
      size("Capacity", "capacity_bytes"),
    ]),
  ];
}

/** A lone process's own card says it all. */
function hostCards({ hosts }) {
  return hosts.filter((each) => each.processes > 1 || each.limit_bytes > 0).map((each) => {
    const title = `The job on ${each.host}`;
    const hint = `At ${timeWords(each.peak.time_ns)}, with each page counted once. ${each.charge}`;
    return html(
      "section",
      { class: "card wide", "aria-label": title },
      html("h2", {}, `${title}: peak ${each.heading}${staleWords(each)}`),
      accountElements(each.peak, (share) => bandColour(each.peak.shares.indexOf(share))),
      html("p", { class: "hint" }, hint),
      siteTable(each.peak),
    );
  });
}

/** `space` is null for a process with none. `open(process)` goes to another. */
export function showDetails(run, process, space, open) {
  setChildren(
    byId("details"),
    space && spaceCards(process, space),
    failureCards(process),
    hostCards(run),
    runCards(run, open),
    activityCards(process),
  );
}
