// Go on from the position on the board: play it against a bot, or save it for training.

import { playAgainst } from "../actions.js";
import { button, byId, html, show } from "../dom.js";
import { YOU, positionAt, state, studiedNames } from "../state.js";
import { counted } from "../words.js";

// The browser keeps each game's saved positions, as the lines of a positions file.
const storageKey = () => `positions of ${state.game}`;
const savedLines = () => localStorage.getItem(storageKey())?.split("\n") ?? [];
const fileName = () => `${state.game}-positions.jsonl`;

function download() {
  const href = URL.createObjectURL(new Blob(savedLines().map((line) => `${line}\n`)));
  html("a", { href, download: fileName() }).click();
  URL.revokeObjectURL(href);
}

// The bot that played the studied game if the page has it, and otherwise the page's first.
function opponent({ facts }) {
  const names = [...state.seats, ...(studiedNames() ?? []).map((name) => name.split(":")[0])];
  return names.find((name) => name !== YOU && facts.players.includes(name)) ?? facts.players[0];
}

export function showSaved(scene) {
  const { game, script, view } = scene;
  const { setup, moves } = positionAt(state.ply);
  const line = JSON.stringify({ game: state.game, setup: setup || undefined, moves });
  const lines = savedLines();
  function store(kept) {
    if (kept.length) localStorage.setItem(storageKey(), kept.join("\n"));
    else localStorage.removeItem(storageKey());
    showSaved(scene);
  }
  show("against", `Play ${script.seats[view.mover]} against ${opponent(game)}`);
  show("save", lines.includes(line) ? "Saved" : "Save position");
  byId("against").disabled = view.result !== null;
  byId("save").disabled = view.result !== null || lines.includes(line);
  byId("against").onclick = () => playAgainst(opponent(game), view.mover);
  byId("save").onclick = () => store([...savedLines(), line]);
  show(
    "saved",
    lines.length > 0 && [
      html("div", { class: "row" }, `${counted(lines.length, "position")} saved`, button("Download", download), button("Forget", () => store([]))),
      html("code", {}, `pocketzero train … selfplay.start_positions=${fileName()}`),
      html("code", {}, `pocketzero book … book.games=${fileName()}`),
    ],
  );
}
