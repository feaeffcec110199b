import { box, circle, label, path, range, svg } from "/dom.js";

export const seats = ["Dandelions", "Wind"];
export const rules =
  "The dandelions plant a flower. The wind then blows in a direction that it has not used, and every " +
  "flower seeds all squares that way. The dandelions win by covering the meadow within seven gusts.";

const WINDS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];
const COMPASS = [740, 290];

const around = ([x, y], eighths, distance) => {
  const angle = (eighths * Math.PI) / 4;
  return [x + distance * Math.sin(angle), y - distance * Math.cos(angle)];
};
const rays = (centre, count, length, classes) =>
  range(count).map((ray) => path([centre, around(centre, (8 * ray) / count, length)], classes));

function spot(place) {
  if (WINDS.includes(place)) return around(COMPASS, WINDS.indexOf(place), 140);
  return [90 + 100 * (place.charCodeAt(0) - 97), 90 + 100 * (place[1] - 1)];
}

const ENDS = { 1: "The meadow is covered.", "-1": "After seven gusts, the ringed squares are still bare." };

export function draw(view) {
  const ring = (move, node) =>
    view.moves.at(-1) === move && view.animate(node, { opacity: [0, 1] }, { duration: 300 });
  const squares = range(25).map((index) => {
    const [row, column] = [Math.floor(index / 5), index % 5];
    const [move, kind] = ["abcde"[column] + (row + 1), view.picture[row][column]];
    const centre = spot(move);
    const parts = [
      box(centre, 95, 95, kind === "." ? "bare" : "grass"),
      kind === "*" && [rays(centre, 14, 30, "petal"), circle(centre, 17, "yellow")],
      kind === "o" && [rays(centre, 8, 20, "fluff"), circle(centre, 5, "pit")],
      ring(move, box(centre, 90, 90, "last")),
      view.result === -1 && kind === "." && circle(centre, 30, "decisive"),
      circle([centre[0], centre[1] + 30], 8, "dot"),
    ];
    return view.offer(svg("g", {}, parts), move);
  });
  const winds = WINDS.map((wind, index) => {
    const [x, y] = spot(wind);
    const used = view.moves.includes(wind);
    const tip = [around(COMPASS, index - 0.5, 34), around(COMPASS, index, 92), around(COMPASS, index + 0.5, 34), COMPASS];
    const face = [
      svg("polygon", { points: tip.join(" "), class: "seat1" }),
      circle([x, y], 44, "card"),
      label([x, y - 10], wind),
    ];
    const parts = [svg("g", { class: used ? "spent" : "" }, face), ring(wind, circle([x, y], 44, "last"))];
    return view.offer(svg("g", {}, parts, circle([x, y + 20], 8, "dot")), wind);
  });
  const margins = range(5).map((index) => [
    label([90 + 100 * index, 20], "abcde"[index], "margin"),
    label([20, 90 + 100 * index], String(index + 1), "margin"),
  ]);
  return {
    size: [935, 545],
    nodes: [margins, squares, winds],
    remark: ENDS[view.result],
    spot,
    trace: (line) => line.map((move) => [spot(move)]),
    markShift: [0, -29],
  };
}
