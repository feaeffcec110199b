// The value for seat 0 over the studied game.

import { goInGame } from "../actions.js";
import { box, circle, classesOf, html, label, path, range, show, svg } from "../dom.js";
import { findings, thoughtAfter } from "../searches.js";
import { state, studied, studiedPlies } from "../state.js";
import { forSeat, verdict } from "../words.js";
import { mistakes } from "./marks.js";

const [WIDTH, HEIGHT, MARGIN] = [400, 130, 10];
const LEAST_PLIES = 10; // A shorter game does not fill the width.

// The review's values. Until it has one for a position, the search of that position alone stands in.
function valuesOf(moves) {
  return range(moves.length + 1).map((ply) => {
    const reviewed = findings()?.values[ply];
    if (reviewed) return { ...reviewed, ply, isReviewed: true };
    const thought = thoughtAfter(moves.slice(0, ply));
    return thought && { ...forSeat(thought, thought.mover), ply };
  });
}

export function showGraph({ script, logged, book }) {
  const values = valuesOf(studied());
  const step = (WIDTH - 2 * MARGIN) / Math.max(values.length - 1, LEAST_PLIES);
  const at = ({ ply, value = 0 }) => [MARGIN + ply * step, HEIGHT / 2 - (HEIGHT / 2 - MARGIN) * value];
  const upright = (ply, classes) => path([1.2, -1.2].map((value) => at({ ply, value })), classes);

  const opening = state.record?.opening ?? 0;
  const bookEnd = book && book.last < studiedPlies() ? book.last + 0.5 : null;
  const claims = logged?.claims ?? [];
  const background = [
    opening > 0 && box(at({ ply: opening / 2 }), opening * step, HEIGHT, "imposed", 0),
    path([at({ ply: 0 }), [WIDTH - MARGIN, HEIGHT / 2]], "axis"),
    bookEnd !== null && upright(bookEnd, "book"),
    [0, 1].map((seat) => label([4, seat ? HEIGHT - 4 : 12], `${script.seats[seat]} wins`)),
    path(claims.map(at), "claims"),
  ];
  const drops = mistakes().map(({ ply, decisive }) =>
    path([values[ply], values[ply + 1]].map(at), decisive ? "decisive" : "mistake"),
  );
  const dots = values.filter(Boolean).map((entry) =>
    circle(at(entry), entry.proven ? 2.5 : 1.5, classesOf({ proven: entry.proven, guess: !entry.isReviewed })),
  );
  const strips = values.map((entry, ply) => {
    const isNow = ply === state.ply && ply <= studiedPlies();
    const strip = box(at({ ply }), step, HEIGHT, isNow ? "strip now" : "strip", 0);
    strip.append(svg("title", {}, `After ${ply} moves${entry ? `: ${verdict(entry)} for ${script.seats[0]}` : ""}`));
    strip.onclick = () => goInGame(ply);
    return strip;
  });
  const curve = path(values.filter((entry) => entry?.isReviewed).map(at), "curve");
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Value over the game" };
  show("values", svg("svg", attributes, background, curve, drops, dots, strips));

  const keys = [
    values.some((entry) => entry?.proven) && ["proven", "proven"],
    drops.length > 0 && ["mistake", "mistake"],
    claims.length > 0 && ["claims", "what the bot thought"],
    bookEnd !== null && ["book", "end of the book"],
    opening > 0 && ["imposed", "imposed opening"],
  ];
  show("legend", keys.filter(Boolean).map(([kind, text]) => html("span", { class: kind }, text)));
}
