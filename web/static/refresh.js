// Bring the page up to date after a change, and let the analysis and the bots work until the next one.

import { knowLine } from "./actions.js";
import { keepAddress, writeAddress } from "./address.js";
import { NoAnswer, ask, gamePath, serverReturns, site } from "./api.js";
import { settled, showBoard } from "./board/board.js";
import { loadGame } from "./board/scripts.js";
import { byId } from "./dom.js";
import { busy, dropBriefMessage, say } from "./notices.js";
import { showAnalysis } from "./panels/analysis.js";
import { loadBook } from "./panels/book.js";
import { showInputs } from "./panels/inputs.js";
import { loggedGame, showLog } from "./panels/log.js";
import { showSaved } from "./panels/saved.js";
import { showNoGame, showStatus } from "./panels/status.js";
import { pointerReleased } from "./pointer.js";
import { advanceReview, analyse, movesToReview, think } from "./searches.js";
import { fitSettings, showSettings } from "./settings.js";
import { YOU, positionAt, state } from "./state.js";

const SUPERSEDED = Symbol("A later change has come.");

let changes = 0;
let shown = null; // The last state that could be shown, and its scene.

// `how.fresh` animates the last move. `how.isLink` says that the state is from the address.
export function refresh(how = {}) {
  const mine = ++changes;
  // Passes an answer on once the page may be drawn, unless a later change has come.
  async function current(promise) {
    try {
      return await promise;
    } finally {
      await pointerReleased();
      if (mine !== changes) throw SUPERSEDED;
    }
  }
  if (how.isLink) shown = null;
  dropBriefMessage();
  return busy(async () => {
    let scene = null;
    try {
      scene = await loadScene(current, how);
      showScene(scene, how);
      await Promise.all([showLog(current, scene), work(current, scene)]);
    } catch (error) {
      if (mine === changes) fail(error, scene, how);
    }
  });
}

// Returns all that the board needs. The panels add to this scene as their answers come.
async function loadScene(current, { note }) {
  const game = await current(loadGame(state.game));
  const notes = [note, ...fitSettings(game)].filter(Boolean);
  if (state.unread) {
    const { setup, moves, names, opening } = await current(loggedGame());
    Object.assign(state, { setup, moves, ply: moves.length, record: { moves, names, opening }, unread: false });
  }
  state.setup ??= await current(ask(gamePath(state.game, "deal")));
  const { setup, moves, ply, begun } = state;
  const view = await current(ask(gamePath(state.game, "view"), { setup, moves, ply }));
  state.moves = view.whole.moves; // As the game spells them.
  const isYours = view.result === null && state.seats[view.mover] === YOU;
  const isBots = view.result === null && !isYours && !state.paused && ply === moves.length;
  const hasSteps = isYours && game.script.stepwise;
  const steps = hasSteps ? await current(ask(gamePath(state.game, "steps"), { ...positionAt(ply), begun })) : [];
  // The address has enough to show a logged game without its log.
  const logged = state.entry === undefined ? null : await current(loggedGame().catch(() => null));
  return { game, script: game.script, view, isYours, isBots, steps, logged, notes };
}

function showScene(scene, { fresh, isLink }) {
  shown = { state: { ...state }, scene };
  knowLine(scene.view.whole);
  if (scene.notes.length) say(scene.notes.join(" "));
  if (isLink && scene.notes.length) keepAddress();
  else writeAddress();
  showSettings(scene.game);
  scene.drawn = showBoard(scene, fresh);
  showStatus(scene);
  showSaved(scene);
  showAnalysis(scene);
}

async function work(current, scene) {
  const tasks = [search(current, scene)];
  if (state.analysing) {
    tasks.push(showInputs(current, scene));
    tasks.push(loadBook(current, scene).then(() => showAnalysis(scene)));
  }
  await Promise.all(tasks);
}

async function search(current, scene) {
  if (state.analysing) {
    await analyse(current);
    showAnalysis(scene);
  }
  if (scene.isBots) {
    const { move } = await think(current, state.seats[scene.view.mover]);
    await current(settled());
    Object.assign(state, { moves: [...state.moves, move], ply: state.ply + 1 });
    refresh({ fresh: true });
    return;
  }
  while (state.analysing && !state.stopped && movesToReview()) {
    await advanceReview(current);
    showAnalysis(scene);
  }
}

// A change that could not be shown is taken back, and a link that could not be is left as it is.
function fail(error, scene, how) {
  const failed = ++changes; // This ends the change's other tasks.
  const isDown = error instanceof NoAnswer;
  if (shown) {
    const isNew = !scene && !how.isRetry;
    Object.assign(state, shown.state);
    showSettings(shown.scene.game);
    showStatus({ ...shown.scene, hasFailed: true });
    say(error.message);
    if (isNew && !isDown) refresh({ isRetry: true });
  } else {
    keepAddress();
    showNoGame();
    if (site.games.some(([name]) => name === state.game)) byId("game").value = state.game;
    say(how.isLink && !isDown ? `This link cannot be opened, and may be cut off. ${error.message}` : error.message);
  }
  if (isDown)
    serverReturns().then(() => {
      if (failed !== changes) return;
      say("");
      refresh({ isLink: !shown });
    });
}
