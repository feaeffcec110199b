// The picture is the prompt: the ranks from the top, and then each card's owner, id and steps.
// A move is chosen in parts, so `begun` is its card and squares so far, such as "8 A1" or " A1B2".
import { box, circle, label, range, svg } from "/dom.js";

export const seats = ["Red", "Blue"];
export const rules =
  "Move a piece by one step of one of your two cards, and exchange that card for the one at the side. " +
  "With no move, you exchange a card and pass. " +
  "Take the enemy's master, or bring yours to the enemy's temple. After 200 moves the game is drawn.";

const NAMES =
  "Eel Crane Frog Horse Boar Rooster Crab Ox Cobra Rabbit Dragon Monkey Goose Elephant Mantis Tiger".split(" ");

function cardFace([x, y], [id, ...steps], seat, turn, chosen) {
  const cell = (dx, dy, classes) => box([x + 52 + 22 * turn * dx, y - 22 * turn * dy], 20, 20, classes, 3);
  const grid = range(25).map((index) => cell((index % 5) - 2, Math.floor(index / 5) - 2, "bare"));
  const reached = range(4).map((index) => cell(steps[2 * index], steps[2 * index + 1], `seat${seat}`));
  return [
    box([x, y], 236, 128, chosen ? "card chosen" : "card"),
    label([x - 60, y - 36], NAMES[id], "small"),
    label([x - 60, y - 10], String(id), "small"),
    [grid, reached, cell(0, 0, "black")],
    circle([x - 60, y + 32], 9, "dot"),
  ];
}

function piece(centre, letter) {
  const body = circle(centre, "WB".includes(letter) ? 39 : 28, "Ww".includes(letter) ? "seat0" : "seat1");
  const [x, y] = centre;
  const crown = [[-20, 14], [-23, -12], [-10, 0], [0, -19], [10, 0], [23, -12], [20, 14]];
  const points = crown.map(([dx, dy]) => [x + dx, y + dy]).join(" ");
  return svg("g", {}, body, "WB".includes(letter) && svg("polygon", { points, class: "yellow" }));
}

function remark({ result, picture, moves, movers, mover, legal }) {
  if (result === 0) return "200 moves are played.";
  const other = seats[movers.at(-1)];
  if (result !== null) {
    const masters = picture.slice(0, 5).join("").match(/[WB]/g);
    return masters.length < 2 ? `${other} took the master.` : `${other}'s master reached the temple.`;
  }
  if (legal[0].endsWith("PASS")) return `${seats[mover]} cannot move a piece, and must pass.`;
  return moves.at(-1)?.endsWith("PASS") && `${other} could not move a piece, and passed.`;
}

export function draw(view) {
  const turn = view.flipped ? -1 : 1;
  const at = (square) => [290 + 100 * turn * (square.charCodeAt(0) - 67), 410 - 100 * turn * (square[1] - 3)];
  const [card, squares = ""] = view.begun.split(" ");
  const from = squares.slice(0, 2);
  const fitting = (id, start) =>
    view.legal.filter((move) => (!id || move.startsWith(`${id} `)) && move.split(" ")[1].startsWith(start));
  const last = view.moves.at(-1)?.split(" ")[1] ?? "PASS";

  const places = new Map();
  const cards = view.picture.slice(5, 10).map((line, index) => {
    const [owner, ...numbers] = line.split(" ").map(Number);
    const id = String(numbers[0]);
    const seat = owner < 0 ? view.mover : owner;
    const side = turn * (seat ? -1 : 1);
    const centre = owner < 0 ? [672, 410 + 70 * side] : [165 + 250 * (index % 2), 410 + 340 * side];
    places.set(`card ${id}`, centre);
    const node = svg("g", {}, cardFace(centre, numbers, seat, turn, card === id));
    if (owner !== view.mover) return node;
    if (fitting(id, "PASS").length) return view.offer(node, `${id} PASS`);
    if (squares.length === 4) return view.offer(node, `${id} ${squares}`);
    return fitting(id, from).length ? view.step(node, `${card === id ? "" : id} ${from}`) : node;
  });

  const pieces = [];
  const tiles = range(25).map((index) => {
    const square = "ABCDE"[index % 5] + (5 - Math.floor(index / 5));
    const [centre, letter] = [at(square), view.picture[Math.floor(index / 5)][index % 5]];
    const ways = from ? fitting(card, from + square) : [];
    const chosen = squares.includes(square);
    const body = letter !== "." && piece(centre, letter);
    const moved = last.slice(2) === square;
    if (moved) {
      const [dx, dy] = at(last).map((start, axis) => start - centre[axis]);
      view.animate(body, { transform: [`translate(${dx}px, ${dy}px)`, "none"] }, { duration: 250 });
    }
    const dot = circle(ways.length ? centre : [centre[0] + 36, centre[1] + 36], ways.length ? 16 : 8, "dot");
    const ring = (chosen || (!squares && last.includes(square))) && box(centre, 88, 88, "last");
    const node = svg("g", {}, box(centre, 100, 100, "clear"), ring, body, dot);
    if (ways.length === 1) view.offer(node, ways[0]);
    else if (ways.length) view.step(node, `${card} ${from}${square}`);
    else if (fitting(card, square).length) view.step(node, `${card} ${chosen ? "" : square}`);
    pieces.push(node);
    return box(centre, 100, 100, ["C1", "C5"].includes(square) ? "tile temple" : "tile", 0);
  });

  const margins = range(5).map((index) => [
    label([at(`${"ABCDE"[index]}1`)[0], 673], "ABCDE"[index], "margin small"),
    label([20, at(`A${index + 1}`)[1]], String(index + 1), "margin small"),
  ]);
  return {
    size: [796, 820],
    nodes: [tiles, margins, cards, pieces],
    spot: (place) => places.get(place) ?? (/^[A-E]\d$/.test(place) && at(place)),
    trace: (line) => line.map((move) => (move.match(/[A-E]\d/g) ?? []).map(at)),
    remark: remark(view),
    markShift: [-22, -31],
    hint: (squares.length === 4 || view.legal[0]?.endsWith("PASS")) && "Choose a card.",
  };
}
