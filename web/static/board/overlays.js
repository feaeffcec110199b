// What the analysis draws over the board.

import { byId, circle, label, path, svg } from "../dom.js";

const BADGE = 24; // A radius.
const ASIDE = [[0, 0], [-30, -30], [30, -30], [30, 30], [-30, 30]]; // For badges that share a point.

// Writes a text on each legal move that `texts` has one for. Its first is the best move's.
export function drawMoveTexts(drawn, texts) {
  const [best] = texts.keys();
  const nodes = [...byId("board").querySelectorAll("[data-move]")].filter((node) => texts.has(node.dataset.move));
  const labels = nodes.map((node) => {
    const { x, y, width, height } = (node.querySelector(".dot") ?? node).getBBox();
    const { move } = node.dataset;
    return label([x + width / 2, y + height / 2], texts.get(move), move === best ? "worth best" : "worth");
  });
  drawn.values?.replaceChildren(...labels);
}

// Numbers the moves of the better line, and crosses out the move that was played.
export function drawBetterLine(drawn, played, line) {
  if (!drawn.trace) return drawMoveTexts(drawn, new Map([[line[0], "better"], [played, "played"]]));
  const [first, ...later] = drawn.trace(line).map((points, index) => ({
    points,
    text: String(index + 1),
    kind: index % 2 ? "reply" : "better",
  }));
  const steps = [first, { points: drawn.trace([played])[0], text: "✕", kind: "played" }, ...later];
  const uses = new Map();
  const marks = steps.filter(({ points }) => points.length).map(({ points, text, kind }) => {
    const [x, y] = points.at(-1);
    const earlier = uses.get(`${x} ${y}`) ?? 0;
    uses.set(`${x} ${y}`, earlier + 1);
    const [right, down] = ASIDE[earlier % ASIDE.length];
    const centre = [x + right, y + down];
    return {
      way: svg("g", { class: `step ${kind}` }, points.length > 1 && path(points)),
      badge: svg("g", { class: `step ${kind}` }, circle(centre, BADGE), label(centre, text)),
    };
  });
  drawn.values.replaceChildren(...marks.map(({ way }) => way), ...marks.map(({ badge }) => badge).reverse());
}
