// Every byte in use on a device, by owner, at the peak, the out-of-memory or the end.

import { byId, html, pair, quiet, setChildren, setChoices, swatch } from "dom.js";
import { markLabel } from "selection.js";
import { sizeWords, timeWords } from "words.js";

const HATCHING = "repeating-linear-gradient(135deg, var(--band-rest) 0 2px, var(--sunken) 2px 4px)";

/** Blues for what the program holds and greys for the rest, to stay apart from the bands' colours. */
function shareColour(share, shares) {
  const place = shares.filter((each) => each.held === share.held).indexOf(share);
  const strength = Math.max(100 * 0.62 ** place, 16);
  return `color-mix(in srgb, var(${
    share.held ? "--accent" : "--quiet"
  }) ${strength}%, var(--card))`;
}

/** A gauge and a list of the owners, and then `totals`, each [label, bytes, class]. */
export function sharesElements(shares, capacityBytes, colourOf, totals) {
  const colour = (share) => share.owner === "unexplained" ? HATCHING : colourOf(share);
  const known = shares.filter((share) => share.bytes > 0);
  const whole = Math.max(capacityBytes, known.reduce((sum, { bytes }) => sum + bytes, 0));
  const piece = (share) =>
    html("span", {
      title: share.owner,
      style: `width: ${100 * share.bytes / whole}%; background: ${colour(share)}`,
    });
  const line = (label, bytes, kind) => html("li", { class: kind }, pair(label, sizeWords(bytes)));
  const owner = (
    share,
  ) => [swatch(colour(share)), share.owner, share.measured && quiet(" (measured)")];
  return [
    html("div", { class: "gauge", "aria-hidden": true }, known.map(piece)),
    html(
      "ul",
      { class: "owners" },
      shares.map((share) => line(owner(share), share.bytes)),
      totals.map((total) => line(...total)),
    ),
  ];
}

export class Breakdown {
  constructor(space, process) {
    this.process = process;
    this.device = space.gpu;
    this.choices = html("div", { class: "switch", role: "group", "aria-label": "Moment" });
    this.body = html("div");
    this.name = "peak";
    byId("breakdown").hidden = !this.device;
    if (!this.device) return;
    const { device, name } = this.device;
    const title = html("h2", {}, `All of GPU ${device} `, name && quiet(name));
    setChildren(byId("breakdown"), title, this.choices, this.body);
  }

  /** It follows the selection to the moments at which the driver was asked. */
  show({ from, to }) {
    if (this.device) this.#draw(!from && this.device.breakdowns[to.name] ? to.name : this.name);
  }

  #draw(name) {
    const { device, process } = this;
    this.name = name;
    setChoices(
      this.choices,
      ["peak", "oom", "end"].filter((each) => device.breakdowns[each]).map((each) => ({
        label: markLabel(each, process),
        pressed: each === name,
        choose: () => this.#draw(each),
      })),
    );
    const { shares, used_bytes: usedBytes, time_ns: timeNs, remarks } = device.breakdowns[name];
    const source = device.breakdowns[name].used_estimated
      ? "estimated from an earlier count"
      : "as the driver counts it";
    const hint = (text) => html("p", { class: "hint" }, text);
    setChildren(
      this.body,
      sharesElements(shares, device.capacity_bytes, (share) => shareColour(share, shares), [
        [`In use, ${source}`, usedBytes, "sum"],
        ["Capacity", device.capacity_bytes, "quiet"],
        ...device.limit_bytes > 0 ? [["Limit of this process", device.limit_bytes, "quiet"]] : [],
      ]),
      remarks.map(({ text }) => hint(text)),
      timeNs !== null &&
        hint(`At ${timeWords(timeNs)}${name === "peak" ? ", the GPU's own peak" : ""}.`),
      device.remarks.map(({ text }) => hint(text)),
    );
  }
}
