// What the net sees: the active inputs, and those that the last move changed.

import { go } from "../actions.js";
import { ask, gamePath, lane, preparing } from "../api.js";
import { button, circle, classesOf, html, label, path, show, svg, tableRow } from "../dom.js";
import { positionAt, state } from "../state.js";

const inTurn = lane();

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

// Several places are a line, unless each has the input's mark.
function shapes({ places, mark }, drawn, classes) {
  const points = places.map((place) => drawn.spot?.(place)).filter(Boolean);
  if (points.length > 1 && !mark) return [path(points, `tuple ${classes}`)];
  return points.map((point) => circle(point, 46, `tuple ${classes}`));
}

function marks(inputs, added, drawn) {
  const placed = inputs.filter(({ mark }) => mark).flatMap((input) => input.places.map((place) => ({ place, input })));
  const [right, down] = drawn.markShift ?? [0, 0];
  return [...Map.groupBy(placed, ({ place }) => place)].map(([place, here]) => {
    const point = drawn.spot?.(place);
    const text = [...new Map(here.map(({ input }) => [input.input, input.mark])).values()].join("");
    const changed = here.some(({ input }) => added.includes(input));
    return point && label([point[0] + right, point[1] + down], text, classesOf({ mark: true, changed }));
  });
}

function showLists(now, before, drawn) {
  const added = before ? without(now, before) : [];
  const removed = before ? without(before, now) : [];
  const pointed = svg("g");
  const distinct = new Map(added.map((input) => [String(input.places), input]));
  const changes = [...distinct.values()].map((input) => shapes(input, drawn, "changed"));
  drawn.inputs?.replaceChildren(svg("g", {}, changes, marks(now, added, drawn)), pointed);

  function row(input) {
    const point = () => pointed.replaceChildren(...shapes(input, drawn, "pointed"));
    const events = { onpointerenter: point, onclick: point, onmouseleave: () => pointed.replaceChildren() };
    const cells = [input.input, input.places.join(" · "), input.mark, input.text];
    return tableRow("td", cells, { ...events, class: added.includes(input) && "changed" });
  }
  const list = (id, heading, inputs) => [
    html("h3", {}, `${heading}: ${inputs.length}`),
    html("div", { class: "scroll" }, html("table", { id }, inputs.map(row))),
  ];
  show(
    "inputs",
    before && drawn.spot && html("p", { class: "quiet" }, "Purple marks what the last move changed, and grey what stayed."),
    list("active", "Active inputs", now),
    before && [list("added", "New with the last move", added), list("removed", "Gone with it", removed)],
  );
}

export async function showInputs(current, { view, drawn }) {
  const { game, ply, encoder } = state;
  if (view.result !== null) {
    const text = "The game is over. The rules give its result, so the net is never asked about this position. ";
    show("inputs", html("p", { class: "quiet" }, text, button("Show the one before", () => go(ply - 1))));
    return;
  }
  const seen = (at) =>
    inTurn(current, () => ask(gamePath(game, "inputs"), { ...positionAt(at), encoder }, preparing("the input set")));
  showLists(await seen(ply), ply ? await seen(ply - 1) : null, drawn);
}
