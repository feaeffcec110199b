// The lines above the board, and the buttons below it.

import { undoPly } from "../actions.js";
import { byId, show } from "../dom.js";
import { YOU, isVariation, playersNames, state } from "../state.js";
import { sideName } from "../words.js";

function headline({ script, view, isBots, hasFailed }, forfeit) {
  const name = (seat) => sideName(script, playersNames(), seat);
  if (forfeit) return `${name(forfeit.seat)} forfeits.`;
  if (view.result === 0) return "The game is drawn.";
  if (view.result !== null) return `${name(view.result === 1 ? 0 : 1)} wins.`;
  if (isBots) return `${sideName(script, state.seats, view.mover)} ${hasFailed ? "could not move." : "is thinking."}`;
  const waits = state.paused && state.seats[view.mover] !== YOU && state.ply === state.moves.length;
  return `${name(view.mover)} to move.${waits ? " The game is paused." : ""}`;
}

export function showStatus(scene) {
  const { drawn, view, hasFailed } = scene;
  const isBrowsing = state.ply < state.moves.length;
  const logged = !isBrowsing && !isVariation() && scene.logged; // The log tells how its game ends.
  const hasBots = state.seats.some((seat) => seat !== YOU);
  document.body.classList.remove("empty");
  show("status", headline(scene, logged?.forfeit));
  show("remark", drawn?.fault || logged?.forfeit?.reason || logged?.note || drawn?.remark);
  byId("remark").classList.toggle("fault", Boolean(drawn?.fault));
  for (const id of ["first", "back"]) byId(id).disabled = !state.ply;
  for (const id of ["forward", "last"]) byId(id).disabled = !isBrowsing;
  byId("undo").disabled = !state.begun && (isBrowsing || undoPly() < 0);
  show("pause", isBrowsing ? "Play on from here" : state.paused ? "Resume" : "Pause");
  byId("pause").disabled = !isBrowsing && (view.result !== null || !hasBots);
  byId("retry").hidden = !hasFailed;
}

export function showNoGame() {
  document.body.classList.add("empty");
  show("status", "Choose a game, and press New game.");
}
