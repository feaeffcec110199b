// The picture is the prompt: a count, and then the rows, with 1 for the mover's stones.
import { circle, range, svg } from "/dom.js";

export const seats = ["White", "Black"];
export const rules =
  "Put a stone on a free cell. Four in a row wins, but exactly three in a row loses. " +
  "In place of its first move, Black may steal White's stone.";

const RADIUS = 100 / Math.sqrt(3);
const at = (x, y) => [55 + 100 * x + 50 * Math.abs(y - 4), 62 + 1.5 * RADIUS * y];

function hexagon([x, y]) {
  const angles = range(6).map((corner) => (corner * Math.PI) / 3);
  const points = angles.map((angle) => [x + RADIUS * Math.sin(angle), y + RADIUS * Math.cos(angle)]);
  return svg("polygon", { points: points.join(" "), class: "tile" });
}

export function draw(view) {
  const cells = range(9).map((y) =>
    [...view.picture[1 + y]].map((digit, x) => {
      const [move, centre] = [`${x} ${y}`, at(x, y)];
      const stone = digit !== "0" && circle(centre, 37, (digit - 1) ^ view.mover ? "black" : "white");
      const newest = move === view.moves.at(-1);
      if (newest) view.animate(stone, { opacity: [0, 1] }, { duration: 200 });
      const parts = [hexagon(centre), stone, newest && circle(centre, 39, "last"), circle(centre, 9, "dot")];
      return view.offer(svg("g", {}, parts), move);
    }),
  );
  return {
    size: [910, 817],
    nodes: cells,
    spot: (place) => at(...place.split(" ").map(Number)),
    buttons: view.moves.length === 1 ? [{ text: "Steal the stone", move: view.moves[0] }] : [],
  };
}
