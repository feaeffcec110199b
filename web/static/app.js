// Connect the controls to the actions, and open what the address or the command line names.
//
// An action changes the state (state.js). Then refresh.js asks the server about it, and draws the board
// (board/) and the panels beside it (panels/).

import { followLink, go, newGame, pause, swapSeats, undo } from "./actions.js";
import { readAddress } from "./address.js";
import { site } from "./api.js";
import { byId, offerOptions } from "./dom.js";
import { say, sayBriefly } from "./notices.js";
import { connectOpener, identifyLog } from "./panels/opener.js";
import { refresh } from "./refresh.js";
import { connectSettings } from "./settings.js";
import { onUpdate, state, update } from "./state.js";

const [[FIRST_GAME]] = site.games;

const clicks = {
  new: newGame,
  link: copyLink,
  first: () => go(0),
  back: () => go(state.ply - 1),
  forward: () => go(state.ply + 1),
  last: () => go(Infinity),
  retry: () => update({}),
  swap: swapSeats,
  pause,
  undo,
};

function copyLink() {
  navigator.clipboard.writeText(location.href).then(
    () => sayBriefly("The link is copied."),
    () => say("The browser refuses to copy. Its address bar has the link."),
  );
}

function followAddress() {
  const { found, note } = readAddress();
  const isEmpty = location.hash.length > 1 && !found.game && !found.moves.length;
  followLink({ ...found, game: found.game ?? FIRST_GAME }, isEmpty ? "This link is cut off: it names no game." : note);
}

function pressKey(event) {
  const action = { ArrowLeft: clicks.back, ArrowRight: clicks.forward }[event.key];
  if (!action || event.altKey || event.target.matches("input:not([type=checkbox]), dialog *")) return;
  event.preventDefault(); // Or a list with the focus would choose its next entry.
  action();
}

onUpdate(refresh);
offerOptions("game", site.games);
connectSettings();
connectOpener();
for (const [id, action] of Object.entries(clicks)) byId(id).onclick = action;
byId("game").onchange = newGame;
addEventListener("hashchange", followAddress);
addEventListener("keydown", pressKey);

if (site.log && !location.hash) identifyLog(site.log, site.game);
else followAddress();
