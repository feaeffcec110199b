// Show a position with its game's board script, or as plain text. docs/play.md has the interface.

import { begin, play } from "../actions.js";
import { button, byId, html, show, svg } from "../dom.js";
import { YOU, positionAt, state } from "../state.js";
import { describeFault } from "./scripts.js";

const place = () => JSON.stringify([state.game, positionAt(state.ply)]);

function pressable(node, name, action) {
  node.classList.add("legal");
  for (const attribute of [["role", "button"], ["tabindex", 0], ["aria-label", name]])
    node.setAttribute(...attribute);
  node.onclick = action;
  node.onkeydown = (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    action();
  };
  return node;
}

function showPlain(view, playHere) {
  show("board", html("pre", {}, view.picture.join("\n")));
  const typed = html("input", { placeholder: "another move", "aria-label": "Another move" });
  typed.onkeydown = (event) => void (event.key === "Enter" && playHere(typed.value));
  const moves = view.legal.map((move) => pressable(button(move), move, () => playHere(move)));
  show("actions", view.active && [moves, view.unlisted && typed]);
}

function showDrawn(script, view, playHere) {
  const drawn = script.draw({
    ...view,
    offer(node, move, whole = view.legal.includes(move)) {
      if (whole) node.dataset.move = move;
      return whole && view.active ? pressable(node, move, () => playHere(move)) : node;
    },
    step: (node, begun) => (view.active ? pressable(node, begun || "cancel", () => begin(begun)) : node),
    animate(node, frames, timing) {
      if (view.fresh && !matchMedia("(prefers-reduced-motion)").matches)
        node.animate(frames, { fill: "backwards", ...timing });
      return node;
    },
  });
  if (!drawn?.size) throw new TypeError("draw() must return a size and nodes");
  const [inputs, values] = ["inputs", "values"].map((name) => svg("g", { class: `overlay ${name}` }));
  const attributes = { viewBox: `0 0 ${drawn.size.join(" ")}`, role: "group", "aria-label": "Board" };
  show("board", svg("svg", attributes, drawn.nodes, inputs, values));
  const buttons = (drawn.buttons ?? []).map(({ text, move, begun }) =>
    button(text, () => (move ? playHere(move) : begin(begun))),
  );
  show("actions", view.active && [drawn.hint, buttons]);
  return { ...drawn, inputs, values };
}

// Returns what the script drew, with a layer for the inputs and one for the analysis. Its `play` does
// nothing once the board has another position.
export function showBoard({ game, script, view: { whole, ...position }, isYours, steps }, fresh) {
  const { ply, begun, seats } = state;
  const here = place();
  const playHere = (...line) => here === place() && play(...line);
  const view = {
    ...position,
    moves: whole.moves.slice(0, ply),
    movers: whole.movers.slice(0, ply),
    active: isYours,
    flipped: seats[0] !== YOU && seats[1] === YOU,
    begun,
    steps,
    fresh,
  };
  let { fault } = game;
  try {
    if (script.draw) return { ...showDrawn(script, view, playHere), play: playHere };
  } catch (error) {
    fault = describeFault(game.facts.script, error);
  }
  showPlain(view, playHere);
  return { play: playHere, fault };
}

export const settled = () =>
  Promise.allSettled(byId("board").getAnimations({ subtree: true }).map((each) => each.finished));
