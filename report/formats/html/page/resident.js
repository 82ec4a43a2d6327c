// A process's resident memory, as the kernel counts it: over time, by owner and by site.

import { sharesElements } from "breakdown.js";
import { BAND_COUNT, bandColour, byId, html, quiet, setChildren, setChoices, swatch } from "dom.js";
import { Plot } from "plot.js";
import { markLabel } from "selection.js";
import { summaryElements } from "sites.js";
import { figureColumn, Table, textColumn } from "table.js";
import { sizeWords, staleWords, timeWords } from "words.js";

const OWNERS_START = 2;

/** The owners that get a band, as places in a point of the timeline, largest first. */
function largestOwners({ owners, timeline }) {
  const most = (place) => timeline.reduce((top, point) => Math.max(top, point[place]), 0);
  const places = owners.map((_name, i) => i + OWNERS_START).filter(most);
  return places.sort((a, b) => most(b) - most(a)).slice(0, BAND_COUNT);
}

/** What a Plot takes for a space. */
function plotted(process, places) {
  const { timeline, peak, limit_bytes: capacityBytes } = process.resident;
  const moments = timeline.map(([timeNs, bytes], i) => ({
    time_ns: timeNs,
    lasts_ns: (timeline[i + 1]?.[0] ?? process.end_ns) - timeNs,
    bytes,
  }));
  const bands = new Map(moments.map((each, i) => [each, places.map((at) => timeline[i][at])]));
  return {
    space: {
      peak_bytes: peak.bytes,
      timeline: timeline.map(([timeNs, bytes]) => [timeNs, timeNs, bytes, bytes]),
      moments,
      marks: { peak },
    },
    process: { ...process, spans: [] },
    capacityBytes,
    capacityName: "limit",
    id: "resident-",
    ooms: [],
    stacking: { names: places, bands },
  };
}

/** An account's owners and sites. `colour` gives an owner's. */
export function accountElements({ shares, bytes, estimated }, colour) {
  return [
    ...sharesElements(shares, bytes, colour, [["Resident", bytes, "sum"]]),
    estimated &&
    html("p", { class: "hint" }, "The parts are estimated, since memory changed fast."),
  ];
}

export function siteTable({ sites }) {
  return sites.length > 0 && new Table().show([
    figureColumn("Resident", (site) => site.bytes, sizeWords),
    { ...textColumn("Site", (site) => site.summary, "code"), words: summaryElements },
  ], [...sites]);
}

export class Resident {
  constructor(process, momentName) {
    this.process = process;
    const { resident } = process;
    byId("resident").hidden = !resident;
    if (!resident) return;
    this.places = largestOwners(resident);
    this.names = this.places.map((place) => resident.owners[place - OWNERS_START]);
    setChildren(
      byId("resident-title"),
      `Resident on the host: peak ${sizeWords(resident.peak.bytes)}`,
      quiet(staleWords(process)),
    );
    setChildren(
      byId("resident-legend"),
      this.names.map((name, band) => html("li", {}, swatch(bandColour(band)), name)),
    );
    this.#show(momentName === "end" ? "end" : "peak");
    this.draw();
  }

  draw() {
    const { process } = this;
    if (!process.resident) return;
    const chart = byId("resident-timeline");
    const range = [process.start_ns, process.end_ns];
    const plot = new Plot(plotted(process, this.places), chart.clientWidth, range);
    chart.style.height = `${plot.height}px`;
    setChildren(chart, plot.draw());
  }

  #show(name) {
    const { process } = this;
    const account = process.resident[name];
    setChoices(
      byId("resident-moments"),
      ["peak", "end"].map((each) => ({
        label: markLabel(each, process),
        pressed: each === name,
        choose: () => this.#show(each),
      })),
    );
    setChildren(
      byId("resident-owners"),
      accountElements(account, ({ owner }) => bandColour(this.names.indexOf(owner))),
      html("p", { class: "hint" }, `At ${timeWords(account.time_ns)}.`),
    );
    setChildren(byId("resident-sites"), siteTable(account));
  }
}
