// The value over the game, and the best moves of the position on the board.

import { box, byId, circle, html, label, path, show, svg } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [400, 110, 8];
const LINE_MOVES = 12;

const signed = (value) => (value > -0.005 ? "+" : "-") + Math.abs(value).toFixed(2);
const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
const verdict = ({ value, proven }) => (proven ? ["loss", "draw", "win"][value + 1] : signed(value));

// `values` has one entry a position, for seat 0, or a gap where there is none yet.
export function showValues(values, ply, go) {
  const step = (WIDTH - 2 * MARGIN) / Math.max(values.length - 1, 10);
  const at = (index, value = 0) => [MARGIN + index * step, HEIGHT / 2 - (HEIGHT / 2 - MARGIN) * value];
  const known = values.flatMap((entry, index) => (entry ? [[at(index, entry.value), entry]] : []));
  const strips = values.map((entry, index) => {
    const strip = box(at(index), step, HEIGHT, index === ply ? "strip now" : "strip", 0);
    strip.append(svg("title", {}, `After ${index} moves${entry ? `: ${verdict(entry)}` : ""}`));
    strip.onclick = () => go(index);
    return strip;
  });
  const dots = known.map(([point, { proven }]) => circle(point, proven ? 3 : 1.5, proven ? "proven" : ""));
  const axis = path([at(0), [WIDTH - MARGIN, HEIGHT / 2]], "axis");
  const curve = path(known.map(([point]) => point), "curve");
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Value over the game" };
  show("values", svg("svg", attributes, axis, curve, dots, strips));
}

export function showThought(thought, mover, drawn, play) {
  if (!thought) return show("thought"), show("lines");
  const { lines, evals, seconds } = thought;
  const chances = "probability" in lines[0];
  const effort = `${evals.toLocaleString("en")} evaluations in ${Math.round(1000 * seconds)} ms`;
  const worth = thought.proven ? `a proven ${verdict(thought)}` : verdict(thought);
  show("thought", html("b", {}, `For ${mover}: ${worth}. `), `${effort}, by ${thought.label}.`);
  const cells = (tag, texts) => html("tr", {}, texts.map((text) => html(tag, {}, text)));
  const rows = lines.map(({ moves: [move, ...later], ...line }) =>
    cells("td", [
      html("button", { onclick: () => play(move) }, move),
      verdict(line),
      chances ? percent(line.probability) : line.visits.toLocaleString("en"),
      later.slice(0, LINE_MOVES).join(" · "),
    ]),
  );
  show("lines", cells("th", ["Move", "Value", chances ? "Probability" : "Visits", "Line"]), rows);

  for (const node of byId("board").querySelectorAll("[data-move]")) {
    const rank = lines.findIndex(({ moves }) => moves[0] === node.dataset.move);
    if (rank < 0) continue;
    const { x, y, width, height } = (node.querySelector(".dot") ?? node).getBBox();
    const text = chances ? percent(lines[rank].probability) : verdict(lines[rank]);
    drawn.values.append(label([x + width / 2, y + height / 2], text, rank ? "worth" : "worth best"));
  }
}
