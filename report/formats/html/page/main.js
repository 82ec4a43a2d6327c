// Opens the report, and keeps its cards on one process, space and selection.

import { Breakdown } from "breakdown.js";
import { readPart } from "data.js";
import { showDetails } from "details.js";
import { byId, html, quiet, setChildren, setChoices } from "dom.js";
import { Flame } from "flame.js";
import { Resident } from "resident.js";
import { readSelection, selectionBetween } from "selection.js";
import { Sites } from "sites.js";
import { Space } from "space.js";
import { alertBox, showAlerts, showFigures, showHeading } from "summary.js";
import { showHolders, showTensors } from "tensors.js";
import { Timeline } from "timeline.js";
import { peakWords } from "words.js";

const { document, matchMedia } = globalThis;

const leads = (entry) => entry.leads;

/** The cards of one space. */
class View {
  constructor(run, process, space) {
    Object.assign(this, { space, process });
    this.by = "site";
    const choose = (selection) => this.#choose(selection);
    this.timeline = new Timeline(space, process, choose, (by) => this.#restack(by));
    this.sites = new Sites(space, process, run);
    this.flame = new Flame(space, process, choose);
    this.breakdown = new Breakdown(space, process);
    showFigures(space);
    showHolders(process, space);
    const asked = space.marks[run.at] ?? space.marks.peak;
    this.#choose(selectionBetween(space, space.marks.since ?? asked, asked));
  }

  #choose(selection) {
    this.selection = selection;
    const reading = readSelection(this.space, selection);
    this.timeline.show(selection, this.by);
    this.sites.show(selection, reading, this.by);
    showTensors(this.space, this.process, selection);
    this.flame.show(selection, reading);
    this.breakdown.show(selection);
  }

  #restack(by) {
    this.by = by;
    this.#choose(this.selection);
  }
}

class Report {
  constructor(run) {
    this.run = run;
    const menu = byId("processes");
    menu.hidden = run.processes.length < 2;
    run.processes.forEach((process, i) => menu.append(html("option", { value: i }, process.label)));
    menu.onchange = () => this.open(run.processes[menu.value]);
    const start = new Date(run.start_unix_ms).toLocaleString();
    byId("footer").textContent = `Run ${run.id}, started ${start}. gpumemtrace ${run.version}`;
    addEventListener("resize", () => {
      this.view?.timeline.draw();
      this.resident?.draw();
    });
  }

  /** Without `spaceEntry`, it stays on the same space if that process has one. */
  async open(processEntry, spaceEntry) {
    const { run } = this;
    const { spaces } = processEntry;
    spaceEntry ??= spaces.find((each) => each.name === this.chosenName) ?? spaces.find(leads);
    const request = this.request = {};
    byId("report").ariaBusy = true;
    const [processPart, spacePart] = await Promise.all([
      readPart(processEntry.part),
      spaceEntry && readPart(spaceEntry.part),
    ]);
    if (request !== this.request) return;

    const process = { ...processEntry, ...processPart, running: processEntry.ended === "running" };
    const space = spaceEntry ? new Space(spaceEntry, spacePart, process) : null;
    byId("processes").value = run.processes.indexOf(processEntry);
    showHeading(process);
    showAlerts(run, process);
    this.#showSpaces(processEntry, spaceEntry);
    showDetails(run, process, space, async (other) => {
      await this.open(other);
      byId("processes").focus();
    });
    byId("space").hidden = !space;
    this.view = space && new View(run, process, space);
    byId(space?.name === "host" ? "sites-card" : "details").before(byId("resident"));
    this.resident = new Resident(process, run.at);
    byId("report").ariaBusy = false;
  }

  #showSpaces(processEntry, shown) {
    setChoices(
      byId("spaces"),
      processEntry.spaces.map((space) => ({
        label: [space.title, " ", quiet(peakWords(space))],
        pressed: space === shown,
        choose: () => {
          this.chosenName = space.name;
          this.open(processEntry, space);
        },
      })),
    );
  }
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

addEventListener("unhandledrejection", ({ reason }) => {
  setChildren(byId("alerts"), alertBox("grave", `This report cannot be shown: ${reason}`));
});
byId("theme").onclick = toggleTheme;
readPart(0).then((run) => new Report(run).open(run.processes.find(leads)));
