// Builds the page's elements. Strings become text nodes; nothing here ever parses markup.

const { document } = globalThis;

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

/** A function among the attributes is a handler. Children that are null or false are left out. */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function setChildren(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

export const quiet = (...children) => html("span", { class: "quiet" }, ...children);

export const pair = (name, value) =>
  html("div", { class: "pair" }, html("span", {}, name), html("span", {}, value));

export const BAND_COUNT = 8;

/** Any band outside the palette is grey. */
export const bandColour = (band) => `var(--band-${band >= 0 && band < BAND_COUNT ? band : "rest"})`;

export const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });

/** Fills a group with buttons, each `{label, pressed, choose}`, and keeps the keyboard's place. */
export function setChoices(group, choices) {
  const focused = [...group.children].indexOf(document.activeElement);
  setChildren(
    group,
    choices.map(({ label, pressed, choose }) =>
      html("button", { type: "button", "aria-pressed": pressed, onclick: choose }, label)
    ),
  );
  group.children[focused]?.focus();
}

export function showTooltip(event, ...children) {
  const gap = 14;
  const tooltip = byId("tooltip");
  setChildren(tooltip, ...children);
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const place = (pointer, size, room) =>
    pointer + gap + size < room ? pointer + gap : Math.max(0, pointer - gap - size);
  const view = document.documentElement;
  tooltip.style.top = `${place(event.clientY, tooltip.offsetHeight, view.clientHeight)}px`;
  tooltip.style.left = `${place(event.clientX, tooltip.offsetWidth, view.clientWidth)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
