import { box, circle, label, range, svg } from "/dom.js";

export const seats = ["South", "North"];
export const rules =
  "Sow the seeds of one of your pits, anticlockwise. If the last one makes 2 or 3 on the other side, " +
  "you take them, and likewise from the pits before it, unless that would take all. An empty side " +
  "must be fed. 25 seeds win, and after 200 moves the higher score does.";

const GOLDEN_ANGLE = 2.39996;

const seeds = ([x, y], count, stretch = 1) =>
  range(count).map((index) => {
    const [distance, angle] = [Math.min(12, 42 / Math.sqrt(count)) * Math.sqrt(index + 0.4), index * GOLDEN_ANGLE];
    return circle([x + distance * Math.cos(angle), y + stretch * distance * Math.sin(angle)], 8, "seed");
  });

export function draw(view) {
  const near = (seat) => Boolean(seat) === view.flipped;
  const pitAt = (seat, pit) => [200 + 120 * (near(seat) ? pit : 5 - pit), near(seat) ? 315 : 185];
  const storeAt = (seat) => [near(seat) ? 925 : 75, 250];
  const sides = [0, 1].map((seat) => {
    const numbers = view.picture[1 - seat].split(" ").map(Number);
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
        circle([x, y + 150 * outward], 13, "dot"),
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
  return { size: [1000, 500], nodes: [box([500, 250], 1000, 370, "wood", 60), sides], spot };
}
