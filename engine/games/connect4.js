// The picture is the prompt: the ply, and then the rows from the top.
import { box, circle, label, path, range, svg } from "/dom.js";

export const seats = ["Red", "Yellow"];
export const rules =
  "Drop a disc into a column. Four in a row wins: across, upright or slanted. " +
  "In place of its first move, Yellow may steal Red's disc.";

const at = (column, row) => [60 + 100 * column, 660 - 100 * row];
const DIRECTIONS = [[1, 0], [0, 1], [1, 1], [1, -1]];

// The points of each four in a row. `owner` gives a cell's letter.
function fours(owner) {
  const lines = range(63).flatMap((cell) =>
    DIRECTIONS.map(([right, up]) => range(4).map((k) => [(cell % 9) + k * right, Math.floor(cell / 9) + k * up])),
  );
  const isFull = (line) => ["0000", "1111"].includes(line.map((cell) => owner(...cell)).join(""));
  return lines.filter(isFull).map((line) => line.map((cell) => at(...cell)));
}

function remark({ result, moves }) {
  if (result !== null) return result ? "Four in a row." : "The board is full.";
  return moves.at(-1) === "STEAL" && "Yellow has stolen Red's disc.";
}

export function draw(view) {
  const owner = (column, row) => (row >= 0 && row < 7 ? view.picture[7 - row][column] : ".");
  const heights = range(9).map((column) => range(7).filter((row) => owner(column, row) !== ".").length);
  const last = view.moves.at(-1) === "STEAL" ? view.moves[0] : view.moves.at(-1);
  const columns = heights.map((height, column) => {
    const discs = range(height).map((row) =>
      circle(at(column, row), 41, owner(column, row) === "0" ? "seat0" : "yellow"),
    );
    const newest = String(column) === last;
    const fall = { transform: [`translateY(${100 * (height - 8)}px)`, "none"] };
    if (newest) view.animate(discs.at(-1), fall, { duration: 220, easing: "ease-in" });
    const parts = [
      box(at(column, 3), 100, 700, "clear"),
      range(7).map((row) => circle(at(column, row), 42, "hole")),
      discs,
      newest && circle(at(column, height - 1), 42, "last"),
      height < 7 && circle(at(column, height), 13, "dot"),
      label([at(column, 0)[0], 745], String(column), "margin"),
    ];
    return view.offer(svg("g", {}, parts), String(column));
  });
  function trace(line) {
    const free = [...heights];
    return line.map((move) => [move === "STEAL" ? at(view.moves[0] ?? line[0], 0) : at(move, free[move]++)]);
  }
  return {
    size: [920, 765],
    nodes: [box(at(4, 3), 920, 720, "frame", 22), columns, fours(owner).map((four) => path(four, "decisive"))],
    remark: remark(view),
    trace,
    spot: (place) => at(...place.split(",").map(Number)),
    buttons: view.legal.includes("STEAL") ? [{ text: "Steal the disc", move: "STEAL" }] : [],
  };
}
