// Below the board: what should have been played in place of a mistake.

import { go } from "../actions.js";
import { drawBetterLine } from "../board/overlays.js";
import { button, html, show } from "../dom.js";
import { state } from "../state.js";
import { lineButtons, lostTheGame, mistakeAt } from "./marks.js";

const BETTER_MOVES = 7;

function described(script, mistake) {
  const { ply, seat, played, loss, decisive } = mistake;
  const harm = decisive ? lostTheGame(mistake) : `cost ${loss.toFixed(2)}`;
  return html("b", {}, `Move ${ply + 1}: ${script.seats[seat]}'s ${played} ${harm}.`);
}

export function showAdvice({ script, drawn }) {
  const [last, next] = [state.ply - 1, state.ply].map(mistakeAt);
  if (last && (last.decisive || !next)) {
    show("advice", described(script, last), button("Show the better line", () => go(last.ply)));
  } else if (next) {
    const line = next.line.slice(0, BETTER_MOVES);
    show("advice", described(script, next), "Better:", lineButtons(drawn, line));
    drawBetterLine(drawn, next.played, line);
  } else {
    show("advice");
  }
}
