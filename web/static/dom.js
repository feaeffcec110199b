// Build elements. A child that is a string becomes text, never markup. An attribute that is false or
// undefined is left out.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, onclick, attributes = {}) => html("button", { onclick, ...attributes }, text);

export const tableRow = (tag, cells, attributes = {}) => html("tr", attributes, cells.map((cell) => html(tag, {}, cell)));

// The names whose values are true, as a class attribute.
export const classesOf = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

export const circle = ([cx, cy], r, classes) => svg("circle", { cx, cy, r, class: classes });

export const box = ([x, y], width, height, classes, rx = 8) =>
  svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx, class: classes });

export const path = (points, classes) => svg("polyline", { points: points.join(" "), class: classes });

export const label = ([x, y], text, classes = "") => svg("text", { x, y, class: classes }, text);

export const range = (count) => [...Array(count).keys()];

export const byId = (id) => document.getElementById(id);

export function show(id, ...children) {
  byId(id).replaceChildren(fill(new DocumentFragment(), {}, children));
}

// Scrolls a list, but not the page, so that one of its items shows.
export function scrollToItem(list, item) {
  if (!item) return;
  const [outer, inner] = [list, item].map((node) => node.getBoundingClientRect());
  const hidden = inner.top < outer.top + inner.height || inner.bottom > outer.bottom - inner.height;
  if (hidden) list.scrollTop += inner.top - outer.top - outer.height / 2;
}

// Options are values, or pairs of a value and its text.
export function offerOptions(id, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  show(id, pairs.map(([value, text]) => html("option", { value }, text)));
  if (pairs.some(([value]) => value === chosen)) byId(id).value = chosen;
}
