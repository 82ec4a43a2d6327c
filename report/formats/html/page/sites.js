// The table of who held or gained memory. A row is all the sites that read the same, and is known
// by the number of that summary among the space's strings.

import { bandColour, byId, html, quiet, setChildren } from "dom.js";
import { selectionTitle } from "selection.js";
import { figureColumn, Table, textColumn } from "table.js";
import {
  changeWords,
  countedWords,
  countWords,
  shareWords,
  sizeWords,
  splitSummary,
} from "words.js";

const STACKS_SHOWN = 3;

export function summaryElements(summary) {
  const [leaf, callers] = splitSummary(summary ?? "");
  return [leaf, quiet(callers)];
}

export class Sites {
  constructor(space, process, run) {
    Object.assign(this, { space, process, run });
    this.table = new Table(0);
    this.rows = [...new Set(space.site_summary)];
    const sum = (figures) => space.sumBy(space.site_summary, figures);
    const { peak, end, total } = space.marks;
    const column = (title, figures, words) => {
      const sums = sum(figures);
      return figureColumn(title, (row) => sums[row], words);
    };
    this.fixedColumns = [
      column("At the peak", peak.site_bytes, sizeWords),
      column("Still held", end.site_bytes, sizeWords),
      column("Allocated", total.site_bytes, sizeWords),
      column("Allocations", total.site_blocks, countWords),
    ];
    byId("sites-search").oninput = () => this.#draw();
    setChildren(byId("sites"), this.table.element);
  }

  show(selection, reading, by) {
    const { space } = this;
    Object.assign(this, { selection, reading, by });
    this.bytes = space.sumBy(space.site_summary, reading.site_bytes);
    this.blocks = space.sumBy(space.site_summary, reading.site_blocks);
    const words = selection.from ? changeWords : sizeWords;
    byId("sites-title").textContent = `${selectionTitle(selection, this.process)}: ` +
      `${space.sampled ? "about " : ""}${words(reading.bytes)}`;
    const unlisted = this.bytes.reduce((rest, bytes) => rest - bytes, reading.bytes);
    const others = this.run.ignores ? "ignored or smaller sites" : "smaller sites";
    byId("sites-remark").textContent = [
      unlisted && `${words(unlisted)} more is in ${others}, which are not listed.`,
      reading.omitted_bytes &&
      `Sites that held ${sizeWords(reading.omitted_bytes)} or less then are not on record, ` +
        "so a row's figure may be short of the truth.",
    ].filter(Boolean).join(" ");
    this.#draw();
  }

  #draw() {
    const { space, bytes, blocks } = this;
    const wanted = byId("sites-search").value.trim().toLowerCase();
    const rows = this.rows.filter((row) =>
      !wanted || space.strings[row].toLowerCase().includes(wanted)
    );
    const isChange = Boolean(this.selection.from);
    const blockWords = (count) => (isChange && count > 0 ? "+" : "") + countWords(count);
    const title = isChange ? "Gained" : this.selection.to.name === "total" ? "Allocated" : "Held";
    const largest = bytes.reduce((most, each) => Math.max(most, Math.abs(each)), 1);
    this.table.show([
      figureColumn(title, (row) => bytes[row], (_bytes, row) => this.#amount(row, largest)),
      figureColumn("Blocks", (row) => Number.isNaN(blocks[row]) ? null : blocks[row], blockWords),
      {
        ...textColumn("Site", (row) => space.strings[row], "code"),
        words: (_summary, row) => this.#site(row),
      },
      ...this.fixedColumns,
    ], rows);
  }

  #amount(row, largest) {
    const { space, reading } = this;
    const bytes = this.bytes[row];
    const names = space.stacking(this.by).names;
    const band = names.indexOf(
      this.by === "site" ? row : space.site_owner[space.site_summary.indexOf(row)],
    );
    const style = `width: ${100 * Math.abs(bytes) / largest}%; background: ${bandColour(band)}`;
    const isChange = Boolean(this.selection.from);
    const title = isChange ? null : `${shareWords(bytes, reading.bytes)} of all`;
    const words = !bytes && reading.omitted_bytes
      ? () => "unknown"
      : isChange
      ? changeWords
      : sizeWords;
    return [
      html("span", { title: `${countWords(bytes)} bytes` }, words(bytes)),
      html("span", { class: "meter", title }, html("span", { style })),
    ];
  }

  #site(row) {
    const summary = this.space.strings[row];
    const isGrowing = this.space.growing.some((growth) => growth.stack === summary);
    const badge = isGrowing && html("span", { class: "badge" }, "growing");
    const details = html("details", {}, html("summary", {}, summaryElements(summary), badge));
    details.addEventListener("toggle", () => details.append(...this.#stacks(row)), { once: true });
    return details;
  }

  /** The whole stacks of a row's largest sites. */
  #stacks(row) {
    const { space } = this;
    const bytes = this.reading.site_bytes;
    const sites = [...space.site_summary.keys()].filter((site) => space.site_summary[site] === row)
      .sort((a, b) => Math.abs(bytes[b]) - Math.abs(bytes[a]));
    const stacks = sites.slice(0, STACKS_SHOWN).map((site) =>
      html(
        "ol",
        { class: "stack" },
        sites.length > 1 && html("li", {}, html("strong", {}, sizeWords(bytes[site]))),
        space.stack(site).map(({ label, file, isUsers }) =>
          html("li", { class: isUsers ? null : "quiet", title: file }, label)
        ),
      )
    );
    const others = sites.length - stacks.length;
    return others ? [...stacks, quiet(`and ${countedWords(others, "smaller stack")}`)] : stacks;
  }
}
