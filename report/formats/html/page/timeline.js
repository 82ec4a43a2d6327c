// The timeline's card: choosing a moment or a range by pointer or keyboard, zoom, and the legend.

import {
  bandColour,
  byId,
  hideTooltip,
  html,
  pair,
  setChildren,
  setChoices,
  showTooltip,
  svg,
  swatch,
} from "dom.js";
import { Plot } from "plot.js";
import { markLabel, selectionBetween, selectionTimes, selectionTitle } from "selection.js";
import { scopeWords, sizeWords, splitSummary, timeWords } from "words.js";

const LEAST_DRAG_PIXELS = 4;
const LEAD_SHARE = 0.02;
const PAGE_STEPS = 10;

export class Timeline {
  /** `choose(selection)` and `restack(by)` report what the reader did. */
  constructor(space, process, choose, restack) {
    Object.assign(this, { space, process, choose, restack });
    this.element = byId("timeline");
    this.cursor = svg("g");
    this.hover = svg("g");
    this.zoom = null;
    this.element.onpointerdown = (event) => this.#press(event);
    this.element.onpointermove = (event) => this.#move(event);
    this.element.onpointerup = (event) => this.#release(event);
    this.element.onpointerleave = this.element.onpointercancel = () => this.#leave();
    this.element.onkeydown = (event) => this.#key(event);
    byId("zoom").onclick = () => this.#toggleZoom();
  }

  show(selection, by) {
    this.selection = selection;
    if (by !== this.by) {
      this.by = by;
      this.draw();
    }
    this.#showSelection();
  }

  draw() {
    const { space, process } = this;
    const isOfSpace = (oom) =>
      space.device >= 0 ? oom.device === space.device : oom.kind === space.kind;
    const view = {
      space,
      process,
      stacking: space.stacking(this.by),
      capacityBytes: space.gpu?.capacity_bytes,
      ooms: process.ooms.filter(isOfSpace),
    };
    const width = this.element.getBoundingClientRect().width;
    this.plot = new Plot(view, width, this.zoom ?? this.#wholeSpan());
    this.element.setAttribute("height", this.plot.height);
    setChildren(this.element, this.plot.draw(), this.cursor, this.hover);
    setChildren(
      byId("legend"),
      this.#bands(space.marks.peak).map(({ colour, name, title }) =>
        html("li", { title }, swatch(colour), name)
      ),
    );
    const owner = space.owners_inferred ? "category (inferred)" : space.pool ? "category" : "owner";
    setChoices(
      byId("stacking"),
      [["site", "site"], ["owner", owner]].map(([by, word]) => ({
        label: `By ${word}`,
        pressed: by === this.by,
        choose: () => this.restack(by),
      })),
    );
    this.#showSelection();
  }

  /** A space's first allocation can come long after the start, as when Python imports first. */
  #wholeSpan() {
    const { start_ns: startNs, end_ns: endNs } = this.process;
    const firstNs = this.space.timeline[0]?.[0] ?? startNs;
    return [Math.max(startNs, firstNs - (endNs - firstNs) * LEAD_SHARE), endNs];
  }

  /** The bands from the lowest up, with their bytes at a moment. */
  #bands(moment) {
    const { names, bands } = this.plot.stacking;
    const titles = names.map((name) => this.space.strings[name]);
    const leaves = titles.map((title) => splitSummary(title)[0]);
    const restAt = (when) => bands.get(when).reduce((rest, bytes) => rest - bytes, when.bytes);
    const shown = titles.map((title, band) => ({
      title,
      name: leaves.indexOf(leaves[band]) === leaves.lastIndexOf(leaves[band])
        ? leaves[band]
        : title,
      colour: bandColour(band),
      bytes: bands.get(moment)[band],
    }));
    const rest = { name: "the rest", colour: bandColour(-1), bytes: restAt(moment) };
    return this.space.moments.some(restAt) ? [...shown, rest] : shown;
  }

  #showSelection() {
    const { space, process, plot, element } = this;
    const { from, to } = this.selection;
    const [fromNs, toNs] = selectionTimes(this.selection);
    const isTimed = to.name !== "total";
    setChildren(
      this.cursor,
      from && [plot.shade(fromNs, toNs), plot.vertical(fromNs, "cursor")],
      isTimed && !(to.name === "oom" && !from) && plot.vertical(toNs, "cursor"),
    );
    element.setAttribute("aria-valuemax", space.moments.length - 1);
    element.setAttribute("aria-valuenow", Math.max(space.moments.indexOf(to), 0));
    element.setAttribute("aria-valuetext", selectionTitle(this.selection, process));
    setChoices(
      byId("moments"),
      ["peak", "oom", "end"].filter((name) => space.marks[name]).map((name) => ({
        label: markLabel(name, process),
        pressed: !from && to.name === name,
        choose: () => this.choose({ to: space.marks[name] }),
      })),
    );
    byId("zoom").hidden = !this.zoom && !from;
    byId("zoom").textContent = this.#zoomsIn() ? "Zoom to the range" : "Zoom out";
  }

  #zoomsIn() {
    return this.selection.from &&
      selectionTimes(this.selection).some((ns, i) => ns !== this.zoom?.[i]);
  }

  #toggleZoom() {
    this.zoom = this.#zoomsIn() ? selectionTimes(this.selection) : null;
    this.draw();
    this.element.focus();
  }

  #x(event) {
    return event.clientX - this.element.getBoundingClientRect().left;
  }

  /** [moment, time]. A mark within a few pixels is what the reader aims at. */
  #aim(x) {
    const isNear = (mark) => Math.abs(this.plot.x(mark.time_ns) - x) <= LEAST_DRAG_PIXELS;
    const { peak, oom, end } = this.space.marks;
    const mark = [peak, oom, end].find((each) => each && isNear(each));
    if (mark) return [mark, mark.time_ns];
    const ns = this.plot.timeAt(x);
    const moment = this.space.momentNear(ns);
    return [moment, Math.max(moment.time_ns, Math.min(ns, moment.time_ns + moment.lasts_ns))];
  }

  #press(event) {
    if (event.button !== 0) return;
    this.pressedX = this.#x(event);
    this.element.setPointerCapture(event.pointerId);
  }

  #isDrag(x) {
    return this.pressedX !== undefined && Math.abs(x - this.pressedX) >= LEAST_DRAG_PIXELS;
  }

  #move(event) {
    const { plot } = this;
    const x = this.#x(event);
    const [moment, ns] = this.#aim(x);
    const dragged = this.#isDrag(x) && [x, this.pressedX].sort((a, b) => a - b);
    setChildren(
      this.hover,
      dragged && plot.shade(plot.timeAt(dragged[0]), plot.timeAt(dragged[1])),
      plot.vertical(ns, "hover"),
    );
    const time = timeWords(ns) + scopeWords(event.target.dataset?.path);
    showTooltip(
      event,
      html("strong", {}, pair(time, sizeWords(moment.bytes))),
      this.#bands(moment).filter(({ bytes }) => bytes).reverse().map(({ colour, name, bytes }) =>
        pair(html("div", { class: "name" }, swatch(colour), name), sizeWords(bytes))
      ),
    );
  }

  #release(event) {
    if (this.pressedX === undefined) return;
    const x = this.#x(event);
    const ends = this.#isDrag(x) ? [x, this.pressedX].sort((a, b) => a - b) : [x, x];
    const [[from, fromNs], [to, toNs]] = ends.map((end) => this.#aim(end));
    this.#leave();
    this.choose(fromNs < toNs ? { from, to, fromNs, toNs } : { to, toNs });
  }

  #leave() {
    this.pressedX = undefined;
    this.hover.replaceChildren();
    hideTooltip();
  }

  #key(event) {
    const { moments, marks } = this.space;
    const { from, to } = this.selection;
    // `anchor` is the end of a range that stays put.
    const anchor = from && this.anchor === to
      ? to
      : from ?? (moments.includes(to) ? to : marks.end);
    const moving = moments.indexOf(from ? (anchor === to ? from : to) : anchor);
    const page = Math.ceil(moments.length / PAGE_STEPS);
    const places = {
      ArrowLeft: moving - 1,
      ArrowRight: moving + 1,
      PageDown: moving - page,
      PageUp: moving + page,
      Home: 0,
      End: moments.length - 1,
    };
    if (event.key === "Enter") {
      this.#toggleZoom();
    } else if (event.key in places && !event.altKey) {
      const moment = moments[Math.max(0, Math.min(places[event.key], moments.length - 1))];
      this.anchor = event.shiftKey ? anchor : moment;
      this.choose(selectionBetween(this.space, this.anchor, moment));
    } else {
      return;
    }
    event.preventDefault();
  }
}
