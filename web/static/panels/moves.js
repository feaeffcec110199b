// The numbered move list, with a column for each side.

import { backToGame, go, keepLine } from "../actions.js";
import { button, byId, classesOf, html, scrollToItem, show } from "../dom.js";
import { isVariation, playersNames, state, studiedPlies } from "../state.js";
import { sideName } from "../words.js";
import { isImposed, mistakeAt } from "./marks.js";

let scrolledFor = null; // The scene. Within one, a list that the user has scrolled stays where it is.
let scrolledTo = 0;

function tags(ply, mistake, book) {
  const tag = (text, kind) => html("span", { class: `tag ${kind}` }, text);
  return [
    ply < studiedPlies() && isImposed(ply) && tag("imposed", "imposed"),
    book?.last === ply && tag("leaves the book", "book"),
    mistake && (mistake.decisive ? tag("?? lost here", "decisive") : tag("?", "mistake")),
  ];
}

export function showMoves(scene) {
  const { script, view, book } = scene;
  const shared = studiedPlies();
  const items = view.whole.moves.map((move, ply) => {
    const mistake = mistakeAt(ply);
    const flags = { [`by${view.whole.movers[ply]}`]: true, now: ply + 1 === state.ply, tried: ply >= shared };
    const parts = [html("small", {}, `${ply + 1}.`), html("b", {}, move), tags(ply, mistake, book)];
    return button(parts, () => go(ply + 1), { class: classesOf({ ...flags, decisive: mistake?.decisive }) });
  });
  const list = byId("moves");
  const follows = scrolledFor !== scene || scrolledTo === list.scrollTop;
  const hadFocus = list.contains(document.activeElement);
  show("sides", [0, 1].map((seat) => html("span", {}, sideName(script, playersNames(), seat))));
  show("moves", items);
  show("variation", isVariation() && [button("Back to the game", backToGame), button("Review this line", keepLine)]);
  if (hadFocus) items[state.ply - 1]?.focus({ preventScroll: true });
  if (!follows) return;
  scrollToItem(list, items[Math.max(state.ply - 1, 0)]);
  [scrolledFor, scrolledTo] = [scene, list.scrollTop];
}
