// A moment's tensors, as a tree of the model's layers, and the paths that hold them.

import { byId, html, quiet, setChildren } from "dom.js";
import { selectionTitle } from "selection.js";
import { summaryElements } from "sites.js";
import { figureColumn, Table, textColumn } from "table.js";
import { countWords, shareWords, sizeWords, timeWords } from "words.js";

/** Smaller layers start closed. */
const OPEN_SHARE = 0.3;

const figure = (title, key, words) =>
  figureColumn(title, (row) => row[key], (value) => words(value));
const text = (title, key, kind) => textColumn(title, (row) => row[key] ?? "unknown", kind);

const COLUMNS = [
  figure("Held", "bytes", sizeWords),
  figure("Tensors", "blocks", countWords),
  text("Shape", "shape", "code"),
  text("Type", "dtype", "unbroken"),
  text("Category", "category", "unbroken"),
  { ...text("Site", "site", "code"), words: summaryElements },
];

const newLayer = (name) => ({ name, bytes: 0, rows: [], children: new Map() });

function layerTree(rows) {
  const root = newLayer("");
  for (const row of rows) {
    const names = row.layer === null ? ["(no layer)"] : (row.layer || "(root module)").split(".");
    let layer = root;
    for (const name of names) {
      if (!layer.children.has(name)) layer.children.set(name, newLayer(name));
      layer = layer.children.get(name);
      layer.bytes += row.bytes;
    }
    layer.rows.push(row);
  }
  return root;
}

function childElements(layer, whole) {
  const children = [...layer.children.values()].sort((a, b) => b.bytes - a.bytes);
  return children.map((child) => layerElement(child, child.name, whole));
}

function layerElement(layer, name, whole) {
  if (!layer.rows.length && layer.children.size === 1) {
    const [child] = layer.children.values();
    return layerElement(child, `${name}.${child.name}`, whole);
  }
  const style = `width: ${100 * layer.bytes / whole}%; background: var(--band-0)`;
  const summary = html(
    "summary",
    {},
    html("span", { class: "amount" }, sizeWords(layer.bytes)),
    html("span", { class: "meter" }, html("span", { style })),
    html("code", {}, name),
    quiet(shareWords(layer.bytes, whole)),
  );
  const details = html("details", { class: "layer" }, summary);
  const fill = () => {
    if (details.children.length > 1) return;
    details.append(...childElements(layer, whole));
    if (layer.rows.length) details.append(new Table(0).show(COLUMNS, layer.rows));
  };
  details.addEventListener("toggle", fill);
  details.open = layer.bytes >= whole * OPEN_SHARE;
  if (details.open) fill();
  return details;
}

/** Tensors are on record only at the moments that have a name. */
export function showTensors(space, process, selection) {
  byId("tensors-card").hidden = !Object.values(space.marks).some((mark) => mark.tensors);
  const { tensors, bytes } = selection.from ? {} : selection.to;
  if (!tensors) {
    byId("tensors-title").textContent = "Tensors by layer";
    setChildren(byId("tensors"), quiet("Choose the peak, an out-of-memory or the end."));
    return;
  }
  const when = tensors.bytes === bytes
    ? selectionTitle(selection, process)
    : `When last listed (${timeWords(tensors.time_ns)})`;
  byId("tensors-title").textContent = `${when}, by layer: ${sizeWords(tensors.bytes)}`;
  setChildren(byId("tensors"), childElements(layerTree(tensors.rows), tensors.bytes));
}

export function showHolders({ holders }, space) {
  byId("holders-card").hidden = !holders || !space.owners_inferred;
  if (!holders) return;
  byId("holders-title").textContent = `Who held the ${
    sizeWords(holders.bytes)
  } of tensors ${holders.moment}`;
  const columns = [...COLUMNS.slice(0, 2), text("Holder", "text", "code")];
  setChildren(
    byId("holders"),
    new Table(0).show(columns, [...holders.rows]),
    holders.remark && html("p", { class: "hint" }, holders.remark),
  );
}
