// The game on the page, and the controls. Every change calls `refresh`, which redraws the page and
// lets the analysis and the bots work until the next change.

import { showThought, showValues } from "./analysis.js";
import { ask } from "./api.js";
import { PLAIN, settled, showBoard } from "./board.js";
import { byId, html, offerOptions, range, show } from "./dom.js";
import { showInputs } from "./inputs.js";
import { fromLink, readLog, toLink } from "./records.js";

const YOU = "you";
const GLANCE_MS = 20; // For the value of each position but the one on the board.

const site = await ask("site");
const state = { game: site.games[0][0], setup: "", moves: [], ply: 0, begun: "", paused: false };
let script = PLAIN;
let movers = []; // Of the moves up to the position on the board.
let thoughts = new Map();
let change = 0; // Counts them, so that late answers can be dropped.
let searching = Promise.resolve();

const seats = () => [byId("seat0").value, byId("seat1").value];
const setting = (id) => Math.min(Math.max(Math.round(byId(id).value), 1), site.limits[id]);
const about = (ply) => ({ setup: state.setup, moves: state.moves.slice(0, ply) });
const question = (topic, ply, more) => ask(`${encodeURIComponent(state.game)}/${topic}`, { ...about(ply), ...more });
const thoughtKey = (ply) => JSON.stringify([byId("analyst").value, about(ply)]);

function say(text) {
  show("message", text);
  byId("message").hidden = !text;
}

// Runs the work for a change. `current` passes an answer on, unless a later change has come.
async function attend(work, otherwise) {
  const mine = ++change;
  const current = async (promise) => {
    const answer = await promise;
    if (mine !== change) throw null;
    return answer;
  };
  document.body.ariaBusy = true;
  try {
    await work(current);
  } catch (error) {
    if (mine === change) {
      say(error.message);
      otherwise?.();
    }
  }
  if (mine === change) document.body.ariaBusy = false;
}

// Before moves are dropped, so that the browser's Back button brings them back.
const remember = () => state.moves.length && history.pushState(null, "", location.hash);
const goOn = () => byId("seat0").value && refresh();

// One search at a time, so that quick clicks leave no queue on the server.
async function think(current, ply, player, ms) {
  await current(searching);
  const answer = question("think", ply, { player, ms, threads: setting("threads") });
  searching = answer.catch(() => {});
  return current(answer);
}

async function analysis(current, ply, ms) {
  if (!(thoughts.get(thoughtKey(ply))?.ms >= ms)) {
    const thought = await think(current, ply, byId("analyst").value, ms);
    thoughts.set(thoughtKey(ply), { ...thought, ms });
  }
  const values = range(state.moves.length + 1).map((index) => thoughts.get(thoughtKey(index)));
  const forSeat0 = (entry) => entry && { ...entry, value: entry.mover ? -entry.value : entry.value };
  showValues(values.map(forSeat0), state.ply, go);
  return values[ply];
}

function showGame(view, botsTurn) {
  const browsing = state.ply < state.moves.length;
  const names = seats().map((seat, index) => `${script.seats[index]} (${seat})`);
  const end = view.result === 0 ? "The game is drawn." : `${names[view.result === 1 ? 0 : 1]} wins.`;
  show("status", view.result === null ? `${names[view.mover]} ${botsTurn ? "is thinking." : "to move."}` : end);
  const item = (move, index) =>
    html("button", { class: index + 1 === state.ply ? "now" : "", onclick: () => go(index + 1) }, move);
  show("moves", state.moves.map(item));
  show("pause", browsing ? "Play on from here" : state.paused ? "Resume" : "Pause");
  for (const id of ["first", "back"]) byId(id).disabled = !state.ply;
  for (const id of ["forward", "last"]) byId(id).disabled = !browsing;
  byId("undo").disabled = browsing || !state.ply;
  showThought(null);
  history.replaceState(null, "", toLink({ ...state, seats: seats() }));
}

async function analyse(current, view, drawn, play) {
  const { ply } = state;
  const seen = (at) => current(question("inputs", at, { encoder: byId("encoder").value }));
  showInputs(await seen(ply), ply ? await seen(ply - 1) : null, drawn);
  const thought = await analysis(current, ply, setting("ms"));
  showThought(view.result === null && thought, script.seats[view.mover], drawn, play);
}

function refresh(fresh = false) {
  const { ply, begun } = state;
  const analysing = document.body.classList.toggle("analysing", byId("analysing").checked);
  return attend(async (current) => {
    const view = await current(question("view", ply));
    const player = seats()[view.mover];
    const active = view.result === null && player === YOU;
    const botsTurn = view.result === null && !active && !state.paused && ply === state.moves.length;
    const steps = active && script.stepwise ? await current(question("steps", ply, { begun })) : [];
    const flipped = seats()[0] !== YOU && seats()[1] === YOU;
    state.moves.splice(0, ply, ...view.moves); // As the game spells them.
    movers = view.movers;
    showGame(view, botsTurn);
    const here = JSON.stringify(about(ply));
    const playHere = (move) => here === JSON.stringify(about(state.ply)) && play(move);
    const drawn = showBoard(script, { ...view, active, begun, steps, flipped, fresh }, playHere, begin);
    if (analysing) await analyse(current, view, drawn, playHere);
    if (botsTurn) {
      const { move } = await think(current, ply, player, setting("ms"));
      await current(settled());
      update({ moves: [...state.moves, move], ply: ply + 1 }, true);
    } else if (analysing) {
      for (const at of range(state.moves.length + 1))
        await analysis(current, at, Math.min(GLANCE_MS, setting("ms")));
    }
  });
}

function update(changes, fresh) {
  Object.assign(state, { begun: "" }, changes);
  refresh(fresh);
}

const go = (ply) => update({ ply: Math.min(Math.max(ply, 0), state.moves.length) });
const begin = (begun) => update({ begun });

// The server reads the move first, so that a typing mistake loses nothing.
function play(move) {
  const moves = [...about(state.ply).moves, move];
  const followed = state.moves[state.ply] === move && seats().every((seat) => seat === YOU);
  const paused = state.paused && !seats().includes(YOU);
  say("");
  attend(async (current) => {
    await current(question("view", 0, { moves }));
    if (!followed && state.ply < state.moves.length) remember();
    update({ moves: followed ? state.moves : moves, ply: moves.length, paused }, !state.begun);
  }, goOn);
}

// Back to your last turn. Where no seat is yours, one move back, and the bots wait.
function undo() {
  const yours = movers.findLastIndex((seat) => seats()[seat] === YOU);
  remember();
  const ply = yours < 0 ? Math.max(state.ply - 1, 0) : yours;
  update({ moves: state.moves.slice(0, ply), ply, paused: yours < 0 });
}

// A game that cannot be opened leaves the page as it is.
function open({ game = state.game, setup, moves = [], ply = moves.length, seats: wanted = [], paused = false }) {
  const path = encodeURIComponent(game);
  say("");
  byId("game").value = state.game;
  return attend(async (current) => {
    const facts = await current(ask(`${path}/facts`));
    setup ??= await current(ask(`${path}/deal`));
    await current(ask(`${path}/view`, { setup, moves }));
    script = { ...PLAIN, ...(facts.script && (await current(import(`/api/${path}/board.js`)))) };
    const chosen = game === state.game && byId("ms").value;
    byId("game").value = game;
    byId("ms").value = chosen || facts.ms;
    for (const seat of [0, 1]) {
      const offered = [YOU, ...facts.players];
      offerOptions(`seat${seat}`, offered, offered.includes(wanted[seat]) ? wanted[seat] : offered[seat]);
      show(`name${seat}`, script.seats[seat]);
    }
    offerOptions("analyst", facts.players.filter((name) => name !== "random"), chosen && byId("analyst").value);
    offerOptions("encoder", facts.encoders, chosen && byId("encoder").value);
    show("favoured", script.seats[0]);
    show("rules", script.rules);
    thoughts = new Map();
    update({ game, setup, moves, ply: Math.min(ply, moves.length), paused });
  }, goOn);
}

async function openLog(text, atOnce = true) {
  byId("opener").close();
  try {
    const { games, first } = readLog(text);
    offerOptions("logged", games.map(({ title }, index) => [index, title]), first);
    byId("log").hidden = false;
    byId("logged").onchange = () => (remember(), open({ ...games[byId("logged").value], seats: [YOU, YOU] }));
    byId("analysing").checked = true;
    if (atOnce) await clicks.reopen();
  } catch (error) {
    say(error.message);
  }
}

function pause() {
  if (state.ply === state.moves.length) return update({ paused: !state.paused });
  remember();
  update({ moves: about(state.ply).moves, paused: false });
}

function swap() {
  [byId("seat1").value, byId("seat0").value] = seats();
  update({});
}

const clicks = {
  new: () => (remember(), open({ seats: seats() })),
  reopen: () => byId("logged").onchange(),
  link: () => navigator.clipboard.writeText(location.href).then(() => say("The link is copied.")),
  open: () => byId("opener").showModal(),
  read: () => openLog(byId("pasted").value),
  cancel: () => byId("opener").close(),
  first: () => go(0),
  back: () => go(state.ply - 1),
  forward: () => go(state.ply + 1),
  last: () => go(Infinity),
  pause,
  undo,
  swap,
};
for (const [id, action] of Object.entries(clicks)) byId(id).onclick = action;
for (const id of ["seat0", "seat1", "ms", "threads", "analysing", "analyst", "encoder"])
  byId(id).onchange = () => refresh();
byId("game").onchange = () => (remember(), open({ game: byId("game").value }));
byId("file").onchange = async ({ target }) => {
  await openLog(await target.files[0].text());
  target.value = "";
};
window.onhashchange = () => open(fromLink(location.hash));
window.onkeydown = ({ key, target, altKey }) => {
  const action = { ArrowLeft: clicks.back, ArrowRight: clicks.forward }[key];
  if (!action || altKey || target.matches("input:not([type=checkbox]), textarea")) return true;
  action();
  return false; // Or a list with the focus would choose its next entry.
};

offerOptions("game", site.games);
for (const [id, most] of Object.entries(site.limits)) byId(id).max = most;
const linked = Boolean(location.hash);
if (site.log !== null) await openLog(site.log, !linked);
if (site.log === null || linked) await open(fromLink(location.hash));
if (!byId("seat0").value) {
  const fault = byId("message").textContent;
  await open({});
  say(fault);
}
