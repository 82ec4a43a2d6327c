// The flame graph: callers above, zoomable and searchable. Only frames wide enough to see are drawn.

import { byId, html, quiet, setChildren, setChoices } from "dom.js";
import { selectionTitle } from "selection.js";
import { ROOT } from "tree.js";
import { shareWords, sizeWords } from "words.js";

const ROW_HEIGHT = 22;
const LEAST_SHARE = 0.002;
const LEAST_SHARE_FOR_TEXT = 0.02;

function hue({ label, isUsers }) {
  let hash = 0;
  for (const character of label.split(" (")[0]) hash = (hash * 31 + character.codePointAt(0)) % 997;
  return isUsers ? 14 + hash % 32 : 196 + hash % 36;
}

export class Flame {
  constructor(space, process, choose) {
    Object.assign(this, { space, process, choose });
    this.element = byId("flame");
    // Under each line of a PyTorch program lie dozens of its frames, of which few tell
    // one owner from another.
    byId("flame-libraries").checked = !space.owners_inferred;
    byId("flame-libraries").onchange = () => {
      this.#plant();
      this.show(this.selection, this.reading);
    };
    this.#plant();
    const nodeOf = (event) => Number(event.target.dataset.node ?? this.current);
    this.element.onclick = (event) => this.#zoom(nodeOf(event));
    this.element.onpointerover = (event) => this.#describe(nodeOf(event));
    this.element.onpointerleave = () => this.#describe(this.current);
    this.element.onkeydown = (event) => this.#key(event);
    byId("flame-search").oninput = () => this.#draw();
  }

  #plant() {
    const { tree, symbol_is_telling: isTelling } = this.space;
    this.tree = byId("flame-libraries").checked ? tree : tree.keeping(isTelling);
    this.zoomed = this.current = ROOT;
  }

  /** Over a range it shows what the sites that grew gained. */
  show(selection, reading) {
    const { space } = this;
    this.title = selection.from ? "gained by the sites that grew" : "all";
    Object.assign(this, { selection, reading });
    this.bytes = this.tree.sums(reading.site_bytes);
    if (!selection.from) this.bytes[ROOT] = reading.bytes;
    while (this.zoomed !== ROOT && !this.bytes[this.zoomed]) {
      this.zoomed = this.tree.parents[this.zoomed];
    }

    const measures = { peak: "At the peak", end: "Still held", total: "Total allocated" };
    const choices = Object.entries(measures).map(([name, label]) => ({
      label,
      pressed: !selection.from && selection.to.name === name,
      choose: () => this.choose({ to: space.marks[name] }),
    }));
    if (!choices.some((choice) => choice.pressed)) {
      choices.push({ label: selectionTitle(selection, this.process), pressed: true });
    }
    setChoices(byId("measures"), choices);
    this.#draw();
  }

  #callees(node) {
    const { bytes } = this;
    return this.tree.callees(node).filter((callee) =>
      bytes[callee] > bytes[this.zoomed] * LEAST_SHARE
    )
      .sort((a, b) => bytes[b] - bytes[a]);
  }

  /** [{node, depth, left, width}], callers first; the last two are shares of the whole width. */
  #layOut() {
    const path = [ROOT, ...this.tree.path(this.zoomed)];
    const frames = path.map((node, depth) => ({ node, depth, left: 0, width: 1 }));
    for (let i = frames.length - 1; i < frames.length; i++) {
      let left = frames[i].left;
      for (const node of this.#callees(frames[i].node)) {
        const width = this.bytes[node] / this.bytes[this.zoomed];
        frames.push({ node, depth: frames[i].depth + 1, left, width });
        left += width;
      }
    }
    return frames;
  }

  /** Says how much the search matches, counting nested matches once. Returns a test for nodes. */
  #search() {
    const { space } = this;
    const wanted = byId("flame-search").value.trim().toLowerCase();
    this.element.classList.toggle("searching", wanted !== "");
    byId("flame-matches").textContent = "";
    if (!wanted) return () => false;
    const has = (string) => space.strings[string].toLowerCase().includes(wanted);
    const symbols = space.symbol_label.map((label, i) =>
      has(label) || (wanted.includes("/") && has(space.symbol_file[i]))
    );
    const matches = (node) => node > ROOT && symbols[this.tree.symbols[node]];
    const isCovered = new Uint8Array(this.bytes.length);
    let bytes = 0;
    for (let node = 1; node < this.bytes.length; node++) {
      if (matches(node) && !isCovered[this.tree.parents[node]]) bytes += this.bytes[node];
      isCovered[node] = matches(node) || isCovered[this.tree.parents[node]];
    }
    const share = shareWords(bytes, this.bytes[ROOT]);
    byId("flame-matches").textContent = `${sizeWords(bytes)} matches (${share})`;
    return matches;
  }

  #symbol(node) {
    return this.space.symbol(this.tree.symbols[node]);
  }

  #label(node) {
    return node === ROOT ? this.title : this.#symbol(node).label;
  }

  #frame({ node, depth, left, width }, isMatch, isOuter) {
    const symbol = node !== ROOT && this.#symbol(node);
    const kinds = [
      !symbol && "root",
      symbol.isUsers && "users",
      isMatch && "match",
      isOuter && "outer",
    ];
    const text = `${this.#label(node)} · ${sizeWords(this.bytes[node])}`;
    return html("div", {
      id: `frame-${node}`,
      class: ["frame", ...kinds.filter(Boolean)].join(" "),
      role: "treeitem",
      "aria-level": depth + 1,
      "aria-label": text,
      "data-node": node,
      style: `left: ${100 * left}%; width: ${100 * width}%; top: ${depth * ROW_HEIGHT}px;` +
        `--hue: ${symbol ? hue(symbol) : 0}`,
    }, width >= LEAST_SHARE_FOR_TEXT && text);
  }

  #draw() {
    const matches = this.#search();
    this.frames = this.#layOut();
    const zoomedDepth = this.frames.find((frame) => frame.node === this.zoomed).depth;
    this.element.style.height = `${(this.frames.at(-1).depth + 1) * ROW_HEIGHT}px`;
    setChildren(this.element);
    for (const frame of this.frames) {
      this.element.append(this.#frame(frame, matches(frame.node), frame.depth < zoomedDepth));
    }
    this.#moveTo(byId(`frame-${this.current}`) ? this.current : this.zoomed);
  }

  #describe(node) {
    const bytes = this.bytes[node];
    setChildren(
      byId("flame-status"),
      html("strong", {}, `${sizeWords(bytes)} (${shareWords(bytes, this.bytes[ROOT])}) `),
      html("span", { class: "code" }, this.#label(node), " "),
      node !== ROOT && quiet(this.#symbol(node).file),
    );
  }

  #moveTo(node) {
    byId(`frame-${this.current}`)?.removeAttribute("aria-selected");
    this.current = node;
    byId(`frame-${node}`).setAttribute("aria-selected", true);
    this.element.setAttribute("aria-activedescendant", `frame-${node}`);
    this.#describe(node);
  }

  #zoom(node) {
    this.zoomed = this.current = node;
    this.#draw();
  }

  #key(event) {
    const { frames, current } = this;
    const { parents } = this.tree;
    const place = frames.findIndex((frame) => frame.node === current);
    const beside = (step) =>
      frames[place + step]?.depth === frames[place].depth ? frames[place + step].node : current;
    const moves = {
      ArrowLeft: beside(-1),
      ArrowRight: beside(1),
      ArrowUp: Math.max(parents[current], ROOT),
      ArrowDown: frames.find((frame) => parents[frame.node] === current)?.node ?? current,
    };
    if (event.key === "Enter" || event.key === "Escape") {
      this.#zoom(event.key === "Enter" ? current : ROOT);
    } else if (event.key in moves && !event.altKey) {
      this.#moveTo(moves[event.key]);
    } else {
      return;
    }
    byId(`frame-${this.current}`).scrollIntoView({ block: "nearest" });
    event.preventDefault();
  }
}
