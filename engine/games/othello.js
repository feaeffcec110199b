// The picture is the prompt: the eight rows from the top, with each disc as its seat.
import { box, circle, label, range, svg } from "/dom.js";

export const seats = ["Black", "White"];
export const rules =
  "Place a disc so that it traps a line of the opponent's discs against one of yours, and those turn over. " +
  "A side with no such move is skipped. When neither side has one, more discs win.";

const COLUMNS = "abcdefgh";
const at = (column, row) => [95 + 100 * column, 95 + 100 * row];
const spot = (place) => at(COLUMNS.indexOf(place[0]), place[1] - 1);

function remark({ picture, mover, movers, result }) {
  const letters = [...picture.slice(0, 8).join("")];
  const [black, white] = ["0", "1"].map((seat) => letters.filter((letter) => letter === seat).length);
  const skipped = result === null && movers.at(-1) === mover ? `${seats[1 - mover]} has no move. ` : "";
  return `${skipped}Black has ${black} discs, and White has ${white}.`;
}

export function draw(view) {
  const squares = range(64).map((square) => {
    const [column, row] = [square % 8, Math.floor(square / 8)];
    const [move, centre] = [`${COLUMNS[column]}${row + 1}`, at(column, row)];
    const colour = { 0: "black", 1: "white" }[view.picture[row][column]];
    const disc = colour && circle(centre, 39, colour);
    const newest = move === view.moves.at(-1);
    if (newest) view.animate(disc, { opacity: [0, 1] }, { duration: 200 });
    const parts = [box(centre, 96, 96, "grass", 4), disc, newest && circle(centre, 42, "last"), circle(centre, 12, "dot")];
    return view.offer(svg("g", {}, parts), move);
  });
  const margins = range(8).map((index) => [
    label([at(index, 0)[0], 22], COLUMNS[index], "margin"),
    label([20, at(0, index)[1]], index + 1, "margin"),
  ]);
  return {
    size: [850, 850],
    nodes: [margins, squares],
    remark: remark(view),
    spot,
    markShift: [34, -32],
    trace: (moves) => moves.map((move) => [spot(move)]),
  };
}
