// The picture has the nine rows. A closed board is filled with X, O or, if it is drawn, #.
import { box, circle, label, path, range, svg } from "/dom.js";

export const seats = ["X", "O"];
export const rules =
  "Three in a row win a small board, and three boards in a row win the game. " +
  "Your cell sends the opponent to the board in the same place, or anywhere if that one is closed. " +
  "If no line of boards comes about, more boards win.";

const along = (index) => 95 + 100 * index + 20 * Math.floor(index / 3);
const at = (row, column) => [along(column), along(row)];
const spot = (place) => at(...place.split(" ").map(Number));
const middleOf = (board) => [3 * Math.floor(board / 3) + 1, 3 * (board % 3) + 1];
const LINES = ["012", "345", "678", "036", "147", "258", "048", "246"].map((line) => [...line].map(Number));

function sign([x, y], seat, reach, classes) {
  if (seat) return circle([x, y], reach, `nought ${classes}`);
  const strokes = [reach, -reach].map((rise) => [[x - reach, y - rise], [x + reach, y + rise]]);
  return svg("g", {}, strokes.map((points) => path(points, `seat0 ${classes}`)));
}

function remark({ result, moves, legal }, owners, line) {
  if (line) return "Three boards in a row.";
  const count = (letter) => owners.filter((owner) => owner === letter).length;
  if (result !== null) return `All boards are closed. X has ${count("X")}, and O has ${count("O")}.`;
  const boards = new Set(legal.map((move) => move.split(" ").map((index) => Math.floor(index / 3)).join()));
  return moves.length > 0 && boards.size > 1 && "Any open board may be played.";
}

export function draw(view) {
  const owners = range(9).map(middleOf).map(([row, column]) => view.picture[row][column]);
  const cells = range(81).map((index) => {
    const [row, column] = [Math.floor(index / 9), index % 9];
    const [move, centre] = [`${row} ${column}`, at(row, column)];
    const ply = view.moves.indexOf(move);
    const isClosed = "XO#".includes(view.picture[row][column]);
    const mark = ply >= 0 && sign(centre, ply % 2, 26, isClosed ? "sign spent" : "sign");
    const newest = ply >= 0 && ply === view.moves.length - 1;
    if (newest) view.animate(mark, { opacity: [0, 1] }, { duration: 200 });
    const tile = box(centre, 94, 94, view.legal.includes(move) ? "card" : "bare");
    const parts = [tile, mark, newest && box(centre, 88, 88, "last"), circle(centre, 9, "dot")];
    return view.offer(svg("g", {}, parts), move);
  });
  const winners = owners.map(
    (owner, board) => "XO".includes(owner) && sign(at(...middleOf(board)), owner === "O", 110, "sign whole"),
  );
  const line = LINES.find((boards) => /XXX|OOO/.test(boards.map((board) => owners[board]).join("")));
  const margins = range(9).map((index) => [label([20, along(index)], index, "margin"), label([along(index), 22], index, "margin")]);
  return {
    size: [990, 990],
    nodes: [margins, cells, winners, line && path(line.map((board) => at(...middleOf(board))), "decisive")],
    remark: remark(view, owners, line),
    spot,
    markShift: [30, -30],
    trace: (moves) => moves.map((move) => [spot(move)]),
  };
}
