import { box, circle, label, range, svg } from "/dom.js";

export const seats = ["South", "North"];
export const rules =
  "Sow the seeds of one of your pits, anticlockwise. If the last one makes 2 or 3 on the other side, " +
  "you take them, and likewise from the pits before it, unless that would take all. An empty side " +
  "must be fed. If you cannot feed it, you collect the seeds that are left, and the game ends. " +
  "25 seeds win. After 200 moves the higher score does, and the seeds left count for nobody.";

const GOLDEN_ANGLE = 2.39996;

const seeds = ([x, y], count, stretch = 1) =>
  range(count).map((index) => {
    const [distance, angle] = [Math.min(12, 42 / Math.sqrt(count)) * Math.sqrt(index + 0.4), index * GOLDEN_ANGLE];
    return circle([x + distance * Math.cos(angle), y + stretch * distance * Math.sin(angle)], 8, "seed");
  });

// `rows` has each seat's six counts and its score.
function remark({ result, mover }, rows) {
  const left = rows.map((row) => row.slice(0, 6).some(Boolean));
  const [south, north] = rows.map((row) => row[6]);
  if (result === null) return !left[1 - mover] && `${seats[mover]} must feed ${seats[1 - mover]}.`;
  const score = `South has ${south} seeds, and North ${north}.`;
  if (!left.includes(true)) return `${seats[mover]} could not feed, and collected the last seeds. ${score}`;
  return Math.max(south, north) > 24 ? `25 seeds win. ${score}` : `200 moves are played. ${score}`;
}

export function draw(view) {
  const rows = [1, 0].map((line) => view.picture[line].split(" ").map(Number));
  const near = (seat) => Boolean(seat) === view.flipped;
  const pitAt = (seat, pit) => [200 + 120 * (near(seat) ? pit : 5 - pit), near(seat) ? 315 : 185];
  const storeAt = (seat) => [near(seat) ? 925 : 75, 250];
  const sides = rows.map((numbers, seat) => {
    const outward = near(seat) ? 1 : -1;
    const pits = range(6).map((pit) => {
      const [count, [x, y]] = [numbers[seat ? 5 - pit : pit], pitAt(seat, pit)];
      const newest = view.movers.at(-1) === seat && view.moves.at(-1) === String(pit);
      const parts = [
        box([x, y + 60 * outward], 120, 240, "clear"),
        circle([x, y], 54, "pit"),
        newest && view.animate(circle([x, y], 54, "last"), { opacity: [0, 1] }, { duration: 300 }),
        seeds([x, y], count),
        label([x, y + 84 * outward], String(count), "large bright"),
        label([x, y + 138 * outward], String(pit), "margin"),
        circle([x, y + 169 * outward], 13, "dot"),
      ];
      return seat === view.mover ? view.offer(svg("g", {}, parts), String(pit)) : parts;
    });
    const [x, y] = storeAt(seat);
    return [
      pits,
      box([x, y], 108, 238, "pit", 54),
      seeds([x, y], numbers[6], 2),
      label([x, y + 149 * outward], String(numbers[6]), "large bright"),
      label([x, y + 215 * outward], seats[seat], "margin"),
    ];
  });
  function spot(place) {
    const [, seat, kind, pit] = place.split(" ");
    return kind === "pit" ? pitAt(Number(seat), Number(pit)) : storeAt(Number(seat));
  }
  return {
    size: [1000, 505],
    nodes: [box([500, 250], 1000, 370, "wood", 60), sides],
    remark: remark(view, rows),
    spot,
    trace: (line) => line.map((pit, index) => [pitAt((view.mover + index) % 2, Number(pit))]),
  };
}
