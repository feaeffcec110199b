// The picture is the prompt: a count, and then the rows, with 1 for the mover's stones.
import { circle, label, path, range, svg } from "/dom.js";

export const seats = ["White", "Black"];
export const rules =
  "Put a stone on a free cell. Four in a row wins, but exactly three in a row loses. " +
  "In place of its first move, Black may steal White's stone.";

const RADIUS = 100 / Math.sqrt(3);
const at = (x, y) => [55 + 100 * x + 50 * Math.abs(y - 4), 62 + 1.5 * RADIUS * y];
const cellOf = (move) => move.split(" ").map(Number);
const spot = (place) => at(...cellOf(place));

function hexagon([x, y]) {
  const angles = range(6).map((corner) => (corner * Math.PI) / 3);
  const points = angles.map((angle) => [x + RADIUS * Math.sin(angle), y + RADIUS * Math.cos(angle)]);
  return svg("polygon", { points: points.join(" "), class: "tile" });
}

// The points of the longest row of equal stones through a cell. Rows below the middle start further right.
function longestRow(picture, [x, y]) {
  const indent = (row) => Math.max(0, row - 4);
  function onwards([u, v], right, down) {
    const cell = [u + indent(v) + right - indent(v + down), v + down];
    const alike = cell[1] >= 0 && cell[1] < 9 && picture[1 + cell[1]][cell[0]] === picture[1 + y][x];
    return alike ? [at(...cell), ...onwards(cell, right, down)] : [];
  }
  const rows = [[1, 0], [0, 1], [1, 1]].map(([right, down]) => [
    ...onwards([x, y], -right, -down).reverse(),
    at(x, y),
    ...onwards([x, y], right, down),
  ]);
  return rows.reduce((longest, row) => (row.length > longest.length ? row : longest));
}

function remark({ result, moves, movers }, row) {
  if (row) return `${seats[movers.at(-1)]} made ${row.length > 3 ? "four in a row" : "three in a row, which loses"}.`;
  if (result === 0) return "The board is full.";
  return moves.length === 2 && moves[0] === moves[1] && "Black has stolen White's stone.";
}

export function draw(view) {
  const row = Boolean(view.result) && longestRow(view.picture, cellOf(view.moves.at(-1)));
  const cells = range(9).map((y) =>
    [...view.picture[1 + y]].map((digit, x) => {
      const [move, centre] = [`${x} ${y}`, at(x, y)];
      const colour = digit !== "0" && ((digit - 1) ^ view.mover ? "black" : "white");
      const stone = colour && circle(centre, 37, colour);
      const name = label([centre[0], centre[1] + 23], move, colour === "black" ? "faint bright" : "faint");
      const newest = move === view.moves.at(-1);
      if (newest) view.animate(stone, { opacity: [0, 1] }, { duration: 200 });
      const parts = [hexagon(centre), stone, name, newest && circle(centre, 39, "last"), circle(centre, 9, "dot")];
      return view.offer(svg("g", {}, parts), move);
    }),
  );
  return {
    size: [910, 817],
    nodes: [cells, row && path(row, "decisive")],
    remark: remark(view, row),
    spot,
    trace: (line) => line.map((move) => [spot(move)]),
    buttons: view.moves.length === 1 ? [{ text: "Steal the stone", move: view.moves[0] }] : [],
  };
}
