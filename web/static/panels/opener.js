// The dialog that takes a log, and asks for its game where the log does not tell.

import { openLog } from "../actions.js";
import { ask, preparing, remembering, site, titleOf } from "../api.js";
import { button, byId, html, show } from "../dom.js";
import { busy } from "../notices.js";
import { state } from "../state.js";
import { showNoGame } from "./status.js";

const LONGEST_SHOWN = 100_000; // Characters. A text field with many more would freeze the page.

let attempts = 0; // Counts them, so that one that was cancelled or overtaken opens nothing.

export const possibleGames = remembering((log) =>
  ask(`log?${new URLSearchParams({ log })}`, null, preparing("each game, to try the log's moves")),
);

function showDialog(...note) {
  show("opener-note", note);
  byId("pasted").value = "";
  byId("file").value = "";
  if (!byId("opener").open) byId("opener").showModal();
  if (!state.game) showNoGame();
}

function open(log, game) {
  byId("opener").close();
  openLog(log, game);
}

// Opens the log whose id the promise gives. Of several possible games, `preferred` needs no question.
export function identifyLog(promise, preferred) {
  const mine = ++attempts;
  return busy(async () => {
    try {
      const log = await promise;
      const games = await possibleGames(log);
      if (mine !== attempts) return;
      if (games.length === 1 || games.includes(preferred)) return open(log, games.length === 1 ? games[0] : preferred);
      const choices = games.map((game) => button(titleOf(game), () => open(log, game)));
      showDialog(html("b", {}, "This log fits several games. Which one do you mean?"), html("div", { class: "row" }, choices));
    } catch (error) {
      if (mine === attempts) showDialog(html("span", { class: "fault" }, error.message));
    }
  });
}

async function upload(file) {
  const megabytes = site.largestLog / 2 ** 20;
  if (file.size > site.largestLog) throw new Error(`A log can have up to ${megabytes} MB. Open a part of this one.`);
  return ask("log", file, "Reading the log.");
}

function read(file) {
  showDialog("Reading the log.");
  identifyLog(upload(file));
}

function paste(event) {
  const text = event.clipboardData.getData("text");
  if (text.length <= LONGEST_SHOWN) return;
  event.preventDefault();
  read(new Blob([byId("pasted").value, text]));
}

function drop(event) {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  read(file);
}

export function connectOpener() {
  byId("open").onclick = () => showDialog();
  byId("read").onclick = () => read(new Blob([byId("pasted").value]));
  byId("file").onchange = ({ target }) => target.files.length && read(target.files[0]);
  byId("pasted").onpaste = paste;
  byId("opener").oncancel = () => void attempts++;
  byId("cancel").onclick = () => {
    attempts++;
    byId("opener").close();
  };
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", drop);
}
