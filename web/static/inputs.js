// What the net sees: the active inputs, and those that the last move changed.

import { circle, html, label, path, show, svg } from "./dom.js";

// A set that is seen from the mover's side renumbers its inputs with every move, so they are
// compared by what they mean, where the set tells.
const key = ({ input, text, places }) => (text ? `${places}:${text}` : input);

function without(inputs, others) {
  const left = others.map(key);
  return inputs.filter((input) => {
    const at = left.indexOf(key(input));
    return at < 0 || !left.splice(at, 1);
  });
}

function shape({ places }, drawn, classes) {
  const points = places.map((place) => drawn.spot?.(place)).filter(Boolean);
  if (points.length > 1) return path(points, `tuple ${classes}`);
  return points.length > 0 && circle(points[0], 44, `tuple ${classes}`);
}

function marks(inputs, drawn) {
  const marked = Map.groupBy(inputs.filter(({ mark }) => mark), ({ places }) => places[0]);
  const [right, down] = drawn.markShift ?? [0, 0];
  return [...marked].map(([place, here]) => {
    const point = drawn.spot?.(place);
    const text = here.map(({ mark }) => mark).join("");
    return point && label([point[0] + right, point[1] + down], text, "mark");
  });
}

export function showInputs(now, before, drawn) {
  const added = before ? without(now, before) : [];
  const removed = before ? without(before, now) : [];
  const pointed = svg("g");
  const lines = added.filter(({ places }) => places.length > 1).map((input) => shape(input, drawn, ""));
  drawn.inputs?.replaceChildren(svg("g", {}, lines, marks(now, drawn)), pointed);

  function row(input) {
    const point = () => pointed.replaceChildren(shape(input, drawn, "pointed") || "");
    const events = { onpointerenter: point, onclick: point, onmouseleave: () => pointed.replaceChildren() };
    const texts = [input.input, input.places.join(" · "), input.mark, input.text];
    return html("tr", events, texts.map((text) => html("td", {}, text)));
  }
  const list = (id, heading, inputs) => [
    html("h3", {}, `${heading}: ${inputs.length}`),
    html("div", { class: "scroll" }, html("table", { id }, inputs.map(row))),
  ];
  const changes = before && [list("added", "New with the last move", added), list("removed", "Gone with it", removed)];
  show("inputs", now.length ? [list("active", "Active inputs", now), changes] : "No input is active.");
}
