// Show a position with its game's board script, or as plain text. docs/play.md has the interface.

import { byId, html, show, svg } from "./dom.js";

export const PLAIN = { seats: ["Seat 0", "Seat 1"], rules: "" };

function pressable(node, name, action) {
  node.classList.add("legal");
  for (const attribute of [["role", "button"], ["tabindex", 0], ["aria-label", name]])
    node.setAttribute(...attribute);
  node.onclick = action;
  node.onkeydown = (event) => ["Enter", " "].includes(event.key) && (action(), false);
  return node;
}

const button = (text, onclick) => html("button", { onclick }, text);

function showPlain(view, play) {
  show("board", html("pre", {}, view.picture.join("\n")));
  const typed = html("input", { placeholder: "another move", "aria-label": "Another move" });
  typed.onkeydown = (event) => void (event.key === "Enter" && play(typed.value));
  const moves = view.legal.map((move) => pressable(button(move), move, () => play(move)));
  show("actions", view.active && [moves, view.unlisted && typed]);
  return {};
}

// Returns what the script drew, with a layer for the analysis and one for the inputs.
export function showBoard(script, view, play, begin) {
  if (!script.draw) return showPlain(view, play);
  const drawn = script.draw({
    ...view,
    offer(node, move, whole = view.legal.includes(move)) {
      if (whole) node.dataset.move = move;
      return whole && view.active ? pressable(node, move, () => play(move)) : node;
    },
    step: (node, begun) => (view.active ? pressable(node, begun || "cancel", () => begin(begun)) : node),
    animate(node, frames, timing) {
      if (view.fresh && !matchMedia("(prefers-reduced-motion)").matches)
        node.animate(frames, { fill: "backwards", ...timing });
      return node;
    },
  });
  const [values, inputs] = [0, 1].map(() => svg("g", { class: "overlay" }));
  const attributes = { viewBox: `0 0 ${drawn.size.join(" ")}`, role: "group", "aria-label": "Board" };
  show("board", svg("svg", attributes, drawn.nodes, inputs, values));
  const buttons = (drawn.buttons ?? []).map(({ text, move, begun }) =>
    button(text, () => (move ? play(move) : begin(begun))),
  );
  show("actions", view.active && [drawn.hint, buttons]);
  return { ...drawn, values, inputs };
}

export const settled = () =>
  Promise.allSettled(byId("board").getAnimations({ subtree: true }).map((each) => each.finished));
