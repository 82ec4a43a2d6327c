// Draws a space's timeline as SVG: axes, stacked bands, marks and scopes.

import { BAND_COUNT, bandColour, svg } from "dom.js";
import { sizeWords, timeWords } from "words.js";

const LEFT = 62, RIGHT = 10, TOP = 22, BOTTOM = 240, AXIS_HEIGHT = 22;
const LANE_HEIGHT = 16, MOST_LANES = 3, CHARACTER_WIDTH = 6;
/** Moments closer than this many pixels are drawn as the highest of them. */
const COLUMN_WIDTH = 2;
/** The capacity is off the scale once the peak is a smaller share of it than this. */
const LEAST_SHARE_OF_CAPACITY = 0.4;

export class Plot {
  /** `view` is {space, process, capacityBytes, ooms, stacking}, shown from `startNs` to `endNs`.
   * A second plot on the page also needs an `id`. */
  constructor(view, width, [startNs, endNs]) {
    Object.assign(this, { id: "", capacityName: "capacity" }, view, {
      width,
      startNs,
      endNs: Math.max(endNs, startNs + 1),
    });
    const peak = Math.max(view.space.peak_bytes, 1);
    this.showsCapacity = view.capacityBytes > 0 &&
      peak >= view.capacityBytes * LEAST_SHARE_OF_CAPACITY;
    this.topBytes = Math.max(peak, this.showsCapacity ? view.capacityBytes : 0) * 1.04;
    this.right = Math.max(width - RIGHT, LEFT + 1);
    const { spans, scopes } = view.process;
    const outermost = spans.reduce((least, [id]) => Math.min(least, scopes[id].depth), Infinity);
    this.laneOf = (id) => scopes[id].depth - outermost;
    const lanes = spans.reduce((most, [id]) => Math.max(most, this.laneOf(id) + 1), 0);
    this.height = BOTTOM + AXIS_HEIGHT + Math.min(lanes, MOST_LANES) * LANE_HEIGHT;
  }

  x(ns) {
    const x = LEFT + (ns - this.startNs) / (this.endNs - this.startNs) * (this.right - LEFT);
    return Math.round(x * 10) / 10;
  }

  y(bytes) {
    return Math.round((BOTTOM - bytes / this.topBytes * (BOTTOM - TOP)) * 10) / 10;
  }

  timeAt(x) {
    const share = Math.max(0, Math.min(1, (x - LEFT) / (this.right - LEFT)));
    return this.startNs + share * (this.endNs - this.startNs);
  }

  shows(ns) {
    return ns >= this.startNs && ns <= this.endNs;
  }

  vertical(ns, kind) {
    const x = this.x(ns);
    return this.shows(ns) && svg("line", { class: kind, x1: x, x2: x, y1: TOP - 4, y2: BOTTOM });
  }

  shade(fromNs, toNs) {
    const [left, right] = [Math.max(this.x(fromNs), LEFT), Math.min(this.x(toNs), this.right)];
    const width = Math.max(right - left, 0);
    return svg("rect", { class: "range", x: left, width, y: TOP - 4, height: BOTTOM - TOP + 4 });
  }

  draw() {
    const level = this.#levelPath();
    const frame = { x: LEFT, y: 0, width: this.right - LEFT, height: this.height };
    return [
      svg("clipPath", { id: `${this.id}frame` }, svg("rect", frame)),
      svg("clipPath", { id: `${this.id}level` }, svg("path", { d: level })),
      ...this.#sizeAxis(),
      ...this.#timeAxis(),
      svg(
        "g",
        { "clip-path": `url(#${this.id}frame)` },
        svg("path", { class: "level", d: level }),
        svg("g", { "clip-path": `url(#${this.id}level)` }, this.#bands()),
        this.#scopes(),
      ),
      ...this.#capacity(),
      ...this.#ooms(),
      ...this.#peak(),
    ];
  }

  #horizontal(bytes, kind) {
    const y = this.y(bytes);
    return svg("line", { class: kind, x1: LEFT, x2: this.right, y1: y, y2: y });
  }

  #sizeAxis() {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(this.topBytes / 6)));
    const ticks = [];
    for (let bytes = 0; bytes <= this.topBytes; bytes += step) {
      const place = { x: LEFT - 8, y: this.y(bytes) + 4, "text-anchor": "end" };
      const label = sizeWords(bytes).replace(".0 ", " ");
      ticks.push(this.#horizontal(bytes, "grid"), svg("text", place, label));
    }
    return ticks;
  }

  #timeAxis() {
    const least = Math.max((this.endNs - this.startNs) * 90 / (this.right - LEFT), 1);
    const unit = least > 3600e9 ? 3600e9 : least > 30e9 ? 60e9 : 1;
    const power = Math.max(10 ** Math.floor(Math.log10(least / unit)), 1);
    const factors = unit === 3600e9 || least < 10e9 ? [1, 2, 5, 10] : [1, 2, 3, 6, 10];
    const step = factors.map((factor) => factor * power * unit).find((ns) => ns >= least);
    const ticks = [];
    for (let tick = Math.ceil(this.startNs / step); tick * step <= this.endNs; tick++) {
      const x = this.x(tick * step);
      const anchor = x > this.right - 20 ? "end" : "middle";
      ticks.push(
        svg("line", { class: "grid", x1: x, x2: x, y1: BOTTOM, y2: BOTTOM + 4 }),
        svg("text", { x, y: BOTTOM + 16, "text-anchor": anchor }, timeWords(tick * step, step)),
      );
    }
    return ticks;
  }

  /** The highest level in each stretch of the timeline. */
  #levelPath() {
    let path = `M${this.x(this.process.start_ns)} ${BOTTOM}`;
    const points = this.space.timeline;
    points.forEach(([firstNs, lastNs, highBytes, lastBytes], i) => {
      const first = this.x(firstNs), next = this.x(points[i + 1]?.[0] ?? this.process.end_ns);
      // A stretch is widened to be seen, and a dip too narrow to be seen is closed.
      const reached = Math.min(Math.max(this.x(lastNs), first + 1), next);
      path += `H${first}V${this.y(highBytes)}`;
      if (next - reached >= COLUMN_WIDTH) path += `H${reached}V${this.y(lastBytes)}`;
    });
    return `${path}H${this.x(this.process.end_ns)}V${BOTTOM}Z`;
  }

  /** [x, moment] for each corner of the bands, from left to right. */
  #corners() {
    const columns = new Map();
    for (const moment of this.space.moments) {
      const column = Math.floor(this.x(moment.time_ns) / COLUMN_WIDTH);
      const highest = columns.get(column)?.highest ?? moment;
      const first = columns.get(column)?.first ?? moment;
      columns.set(column, {
        first,
        highest: moment.bytes > highest.bytes ? moment : highest,
        last: moment,
      });
    }
    const corners = [];
    const add = (x, moment) => corners.push([Math.max(x, corners.at(-1)?.[0] ?? x), moment]);
    const all = [...columns.values()];
    all.forEach(({ first, highest, last }, i) => {
      const start = this.x(first.time_ns), next = this.x(all[i + 1]?.first.time_ns ?? Infinity);
      const end = Math.min(Math.max(this.x(last.time_ns + last.lasts_ns), start + 1), next);
      const settled = Math.max(this.x(last.time_ns), start + 1);
      add(start, highest);
      if (end - settled >= COLUMN_WIDTH) {
        add(settled, highest);
        add(settled, last);
        add(end, last);
      } else {
        add(end, highest);
      }
    });
    return corners;
  }

  /** Each band is filled down to the axis, the highest first, so that no seams show. */
  #bands() {
    const corners = this.#corners();
    const area = (colour, height) => {
      const outline = corners.map(([x, moment]) => `L${x} ${this.y(height(moment))}`).join("");
      const d = `M${corners[0][0]} ${BOTTOM}${outline}V${BOTTOM}Z`;
      return svg("path", { class: "band", d, style: `fill: ${colour}` });
    };
    const { names, bands } = this.stacking;
    const upTo = (band) => (moment) => bands.get(moment).slice(0, band + 1).reduce((a, b) => a + b);
    return [
      area(bandColour(-1), (moment) => moment.bytes),
      ...names.map((_name, band) => area(bandColour(band), upTo(band))).reverse(),
    ];
  }

  /** Spans too close to tell apart are drawn as one. */
  #scopes() {
    const drawn = [];
    const latest = [];
    for (const [id, startNs, lengthNs] of this.process.spans) {
      const lane = this.laneOf(id);
      const left = Math.max(this.x(startNs), LEFT);
      const right = Math.min(this.x(startNs + lengthNs), this.right);
      if (lane >= MOST_LANES || right < left) continue;
      const before = latest[id];
      const isNarrow = before && right - left < COLUMN_WIDTH;
      if (isNarrow && left >= before.left && left - before.right < COLUMN_WIDTH) {
        before.right = Math.max(before.right, right);
      } else {
        drawn.push(latest[id] = { id, lane, left, right });
      }
    }
    return drawn.flatMap(({ id, lane, left, right }) => {
      const { label, path } = this.process.scopes[id];
      const y = BOTTOM + AXIS_HEIGHT + lane * LANE_HEIGHT;
      const box = { x: left, y, width: Math.max(right - left - 1, 1), height: LANE_HEIGHT - 2 };
      const style = `fill: ${bandColour(id % BAND_COUNT)}`;
      const room = Math.floor((right - left - 6) / CHARACTER_WIDTH);
      const shown = label.length <= room ? label : room > 4 && `${label.slice(0, room - 1)}…`;
      return [
        svg("rect", { ...box, class: "scope", rx: 2, style, "data-path": path }),
        shown && svg("text", { class: "scope", x: left + 4, y: y + 10.5 }, shown),
      ];
    });
  }

  #capacity() {
    if (!(this.capacityBytes > 0)) return [];
    const label = `${this.capacityName} ${sizeWords(this.capacityBytes)}${
      this.showsCapacity ? "" : " ↑"
    }`;
    const y = this.showsCapacity ? this.y(this.capacityBytes) - 5 : TOP - 8;
    return [
      this.showsCapacity && this.#horizontal(this.capacityBytes, "capacity"),
      svg("text", { class: "capacity", x: LEFT + 2, y }, label),
    ];
  }

  /** Text beside a mark, on the side that has room. */
  #label(kind, ns, y, text) {
    const isOnLeft = this.x(ns) > this.width / 2;
    const place = { x: this.x(ns) + (isOnLeft ? -8 : 8), y };
    return svg("text", { ...place, class: kind, "text-anchor": isOnLeft ? "end" : "start" }, text);
  }

  #ooms() {
    return this.ooms.filter((oom) => this.shows(oom.time_ns)).flatMap((oom) => [
      this.vertical(oom.time_ns, oom.recovered ? "recovered" : "oom"),
      oom.fatal && this.#label("oom", oom.time_ns, 10, "out of memory"),
    ]);
  }

  #peak() {
    const { time_ns: ns, bytes } = this.space.marks.peak;
    if (!bytes || !this.shows(ns)) return [];
    return [
      svg("circle", { class: "peak", cx: this.x(ns), cy: this.y(bytes), r: 4 }),
      this.#label("peak", ns, this.y(bytes) - 6, `peak ${sizeWords(bytes)}`),
    ];
  }
}
