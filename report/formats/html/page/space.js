// One space: its sites, their call tree, and what they held at each moment on record.
//
// A moment is {time_ns, lasts_ns, bytes, omitted_bytes}. A mark is a moment with a name, which has
// its sites' figures; any other has `index`, and its figures are the sum of the changes up to it.

import { BAND_COUNT } from "dom.js";
import { Tree } from "tree.js";

/** Calls `visit(site, bytes, blocks)` for each site that changed at a moment of the history. */
function forEachChange({ changes }, visit) {
  for (let i = 0, site = 0; i < changes.length; i += 3) {
    visit(site += changes[i], changes[i + 1], changes[i + 2]);
  }
}

export class Space {
  /** `entry` is the space's line in the run's part, and `process` its process's. */
  constructor(entry, part, process) {
    Object.assign(this, entry, part);
    this.gpu = process.devices.find((each) => each.device === this.device);
    this.siteCount = part.site_summary.length;
    this.tree = Tree.of(part);

    const firstNs = part.timeline[0]?.[0] ?? process.end_ns;
    const start = { time_ns: process.start_ns, lasts_ns: firstNs - process.start_ns };
    this.history.unshift({ ...start, bytes: 0, omitted_bytes: 0, changes: [] });
    this.history.forEach((moment, index) => moment.index = index);
    this.#placeMarks(process);
    this.stackings = {};
  }

  #placeMarks(process) {
    const marks = Object.entries(this.marks).map(([name, mark]) =>
      Object.assign(mark, { name, time_ns: mark.time_ns ?? process.start_ns, lasts_ns: 0 })
    ).filter((mark) => mark.name !== "total");
    // The end's figures have stood since the last change.
    const settledNs = Math.min(this.timeline.at(-1)?.[1] ?? Infinity, process.end_ns);
    const settled = { ...this.marks.end, name: undefined, time_ns: settledNs };
    settled.lasts_ns = process.end_ns - settledNs;
    const moments = [...this.history, settled];
    const isSame = (a, b) => a.time_ns === b.time_ns && a.bytes === b.bytes;
    for (const mark of marks) {
      const place = moments.findIndex((moment) => !moment.name && isSame(moment, mark));
      if (place < 0) {
        moments.push(mark);
      } else {
        mark.lasts_ns = moments[place].lasts_ns;
        moments[place] = mark;
      }
    }
    this.moments = moments.sort((a, b) => a.time_ns - b.time_ns);
  }

  momentNear(timeNs) {
    const distance = ({ time_ns, lasts_ns }) =>
      Math.max(time_ns - timeNs, timeNs - time_ns - lasts_ns, 0);
    return this.moments.reduce((best, next) => distance(next) < distance(best) ? next : best);
  }

  /** Each site's figures at a moment: {bytes, omitted_bytes, site_bytes, site_blocks}. */
  read(moment) {
    if (moment.site_bytes) return moment;
    const siteBytes = new Float64Array(this.siteCount);
    const siteBlocks = new Float64Array(this.siteCount);
    for (const earlier of this.history.slice(0, moment.index + 1)) {
      forEachChange(earlier, (site, bytes, blocks) => {
        siteBytes[site] += bytes;
        siteBlocks[site] += blocks;
      });
    }
    return { ...moment, site_bytes: siteBytes, site_blocks: siteBlocks };
  }

  /** Where one end is not on record, a site's change is the least that it can be; blocks are NaN. */
  readChange(from, to) {
    const [before, after] = [this.read(from), this.read(to)];
    const change = {
      bytes: after.bytes - before.bytes,
      omitted_bytes: Math.max(before.omitted_bytes, after.omitted_bytes),
      site_bytes: new Float64Array(this.siteCount),
      site_blocks: new Float64Array(this.siteCount),
    };
    for (let site = 0; site < this.siteCount; site++) {
      const [old, now] = [before.site_bytes[site], after.site_bytes[site]];
      let bytes = now - old;
      if (!old && before.omitted_bytes) bytes = Math.max(now - before.omitted_bytes, 0);
      else if (!now && after.omitted_bytes) bytes = Math.min(after.omitted_bytes - old, 0);
      const isExact = (old || !before.omitted_bytes) && (now || !after.omitted_bytes);
      change.site_bytes[site] = bytes;
      change.site_blocks[site] = isExact
        ? after.site_blocks[site] - before.site_blocks[site]
        : (bytes ? NaN : 0);
    }
    return change;
  }

  /** Sums a figure of the sites by `names`, which is site_summary or site_owner. */
  sumBy(names, figures) {
    const sums = new Float64Array(this.strings.length);
    for (let site = 0; site < this.siteCount; site++) sums[names[site]] += figures[site];
    return sums;
  }

  /** Calls `visit(moment, sums, changed)` for every moment, with its bytes by name. */
  #forEachMoment(names, visit) {
    const sums = new Float64Array(this.strings.length);
    for (const moment of this.history) {
      const changed = [];
      forEachChange(moment, (site, bytes) => {
        sums[names[site]] += bytes;
        changed.push(names[site]);
      });
      visit(moment, sums, changed);
    }
    for (const moment of this.moments.filter((moment) => moment.site_bytes)) {
      visit(moment, this.sumBy(names, moment.site_bytes), names);
    }
  }

  /**
   * The names that ever held most, "by" site or owner, and each moment's bytes for them:
   * {names, bands: Map(moment => [bytes])}. Those that swing least lie lowest, oldest first.
   */
  stacking(by) {
    if (this.stackings[by]) return this.stackings[by];
    const siteNames = by === "owner" ? this.site_owner : this.site_summary;
    const most = new Float64Array(this.strings.length);
    this.#forEachMoment(siteNames, (_moment, sums, changed) => {
      for (const name of changed) most[name] = Math.max(most[name], sums[name]);
    });
    const names = [...most.keys()].filter((name) => most[name] > this.peak_bytes / 1000)
      .sort((a, b) => most[b] - most[a]).slice(0, BAND_COUNT);
    const levels = new Map();
    this.#forEachMoment(siteNames, (moment, sums) => {
      levels.set(moment, names.map((name) => sums[name]));
    });
    const rows = this.moments.map((moment) => levels.get(moment));
    const travel = names.map((name, band) =>
      rows.reduce((sum, row, i) => sum + (i && Math.abs(row[band] - rows[i - 1][band])), 0) /
      most[name]
    );
    const arrival = names.map((_name, band) => rows.findIndex((row) => row[band]));
    const order = [...names.keys()].sort((a, b) =>
      Math.round(travel[a] / 4) - Math.round(travel[b] / 4) || arrival[a] - arrival[b]
    );
    const bands = new Map(this.moments.map((moment, i) => [moment, order.map((b) => rows[i][b])]));
    return this.stackings[by] = { names: order.map((band) => names[band]), bands };
  }

  symbol(number) {
    return {
      label: this.strings[this.symbol_label[number]],
      file: this.strings[this.symbol_file[number]],
      isUsers: this.symbol_is_users[number] === 1,
    };
  }

  /** A site's symbols, leaf first. */
  stack(site) {
    const { tree } = this;
    return tree.path(tree.siteNodes[site]).reverse().map((node) => this.symbol(tree.symbols[node]));
  }
}
