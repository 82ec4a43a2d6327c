// A sortable table that draws only its first rows, however many it has.

import { html, setChildren } from "dom.js";
import { countWords } from "words.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 50;

/** A column of figures: `value(row)` sorts it, and `words(value, row)` shows it. */
export const figureColumn = (title, value, words) => ({ title, value, words, kind: "number" });
export const textColumn = (title, value, kind = "") => ({ title, value, kind });

/** Unknown values sort as the smallest. */
function compare(a, b) {
  if (a === null || b === null) return (a !== null) - (b !== null);
  return a < b ? -1 : a > b ? 1 : 0;
}

export class Table {
  /** `sortedBy` is a column's place; -1 leaves the rows in their order. */
  constructor(sortedBy = -1) {
    this.element = html("div");
    this.sortedBy = sortedBy;
    this.isDescending = true;
    this.limit = FIRST_ROWS;
  }

  show(columns, rows) {
    Object.assign(this, { columns, rows });
    this.#sort();
    this.#draw();
    return this.element;
  }

  #sort() {
    const column = this.columns[this.sortedBy];
    const sign = this.isDescending ? -1 : 1;
    if (column) this.rows.sort((a, b) => sign * compare(column.value(a), column.value(b)));
  }

  #sortBy(place) {
    const isNumber = this.columns[place].kind === "number";
    this.isDescending = place === this.sortedBy ? !this.isDescending : isNumber;
    this.sortedBy = place;
    this.#sort();
    this.#draw();
    this.element.querySelectorAll("th button")[place].focus();
  }

  #showMore() {
    this.limit += MORE_ROWS;
    this.#draw();
    (this.element.querySelector(".more") ?? this.element.querySelector("th button"))
      .focus({ preventScroll: true });
  }

  #heading({ title, kind }, place) {
    const order = place !== this.sortedBy ? null : this.isDescending ? "descending" : "ascending";
    return html(
      "th",
      { scope: "col", class: kind === "number" ? kind : null, "aria-sort": order },
      html("button", { type: "button", class: "plain", onclick: () => this.#sortBy(place) }, title),
    );
  }

  #draw() {
    const { columns, rows, limit } = this;
    const cell = (row) => ({ kind, value, words }) =>
      html("td", { class: kind }, words ? words(value(row), row) : value(row));
    const headings = columns.map((column, place) => this.#heading(column, place));
    const body = rows.slice(0, limit).map((row) => html("tr", {}, columns.map(cell(row))));
    const table = html(
      "table",
      {},
      html("thead", {}, html("tr", {}, headings)),
      html("tbody", {}, body),
    );
    setChildren(
      this.element,
      html("div", { class: "scroller" }, table),
      rows.length > limit && html(
        "button",
        { type: "button", class: "more", onclick: () => this.#showMore() },
        `Show more (${countWords(rows.length - limit)} left)`,
      ),
    );
  }
}
