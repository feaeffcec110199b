// The pitch is drawn from the moves, digit by digit. `begun` is the digits of your turn so far.
import { box, circle, path, range, svg } from "/dom.js";

export const seats = ["Red", "Blue"];
export const stepwise = true;
export const rules =
  "Draw the ball to a neighbouring point along a line that is not yet drawn. At a point that a line " +
  "touches already it bounces, and you go on. Reach the goal of the other colour. A dead end loses.";

const STEPS = [[0, -1], [1, -1], [1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1]];
const STEP_MS = 140;
const HALF_OUTLINE = [[0, 0], [3, 0], [3, -1], [5, -1], [5, 0], [8, 0]];

const next = ([x, y], digit) => [x + STEPS[digit][0], y + STEPS[digit][1]];

function remark({ result, movers }, [, y]) {
  if (result === null) return false;
  const seat = movers.at(-1);
  if (y >= 0 && y <= 10) return `${seats[seat]} ran into a dead end.`;
  return result === (seat ? -1 : 1) ? `${seats[seat]} scored.` : `${seats[seat]} scored an own goal.`;
}

export function draw(view) {
  const turn = view.flipped ? -1 : 1;
  const at = ([x, y]) => [450 + 100 * turn * (x - 4), 650 + 100 * turn * (y - 5)];
  const outline = [...HALF_OUTLINE, ...HALF_OUTLINE.map(([x, y]) => [8 - x, 10 - y]), [0, 0]].map(at);

  let ball = [4, 5];
  let way = [];
  const turns = [...view.moves, ...(view.begun ? [view.begun] : [])];
  const kicks = turns.map((digits, ply) => {
    const recent = ply === turns.length - 1;
    way = [at(ball)];
    return [...digits].map((digit, index) => {
      way.push(at((ball = next(ball, digit))));
      const kick = path(way.slice(-2), `kick seat${view.movers[ply] ?? view.mover} ${recent ? "recent" : ""}`);
      const timing = { delay: index * STEP_MS, duration: STEP_MS };
      return recent ? view.animate(kick, { opacity: [0, 1] }, timing) : kick;
    });
  });
  const [x, y] = at(ball);
  const flight = way.map(([u, v]) => ({ transform: `translate(${u - x}px, ${v - y}px)` }));

  const targets = view.steps.map(({ text, whole }) => {
    const centre = at(next(ball, text.at(-1)));
    const node = svg("g", {}, box(centre, 100, 100, "clear"), circle(centre, 20, "dot"));
    return whole ? view.offer(node, text, true) : view.step(node, text);
  });
  const nodes = [
    svg("polygon", { points: outline.join(" "), class: "grass" }),
    [0, 1].map((seat) => box(at([4, seat ? -0.5 : 10.5]), 200, 100, `seat${seat} goal`, 0)),
    range(99).map((point) => circle(at([point % 9, Math.floor(point / 9)]), 6, "point")),
    path(outline, "fence"),
    kicks,
    view.animate(circle([x, y], 22, "white"), flight, { duration: STEP_MS * Math.max(way.length - 1, 0) }),
    view.result !== null && circle([x, y], 38, "last"),
    targets,
  ];
  function trace(line) {
    let point = ball;
    return line.map((digits) => [at(point), ...[...digits].map((digit) => at((point = next(point, digit))))]);
  }
  return {
    size: [900, 1300],
    nodes,
    spot: (place) => at(place.split(",").map(Number)),
    trace: !view.begun && trace,
    remark: remark(view, ball),
    markShift: [27, -16],
    buttons: view.begun ? [{ text: "Take the step back", begun: view.begun.slice(0, -1) }] : [],
  };
}
