// What the user can do to the game. Each action ends in an update of the state.

import { remember } from "./address.js";
import { byId } from "./dom.js";
import { BLANK, NO_LOG, NO_MOVES, NO_SETTINGS, YOU } from "./state.js";
import { isVariation, playersNames, sharedLength, state, studied, update } from "./state.js";

let whole = { movers: [], result: null }; // Of the line on the board, as the server last told.

export function knowLine(line) {
  whole = line;
}

const asRecord = () => ({ record: { moves: state.moves, names: playersNames(), opening: 0 }, entry: undefined });

// Call it before moves are dropped. A finished game under analysis stays as the record.
function leaveLine() {
  remember();
  return state.analysing && !state.record && whole.result !== null ? asRecord() : {};
}

function forGame(game) {
  return game === state.game ? {} : { game, ...NO_SETTINGS, ...NO_LOG };
}

export function newGame() {
  remember();
  const seats = state.entry === undefined ? state.seats : [];
  update({ ...NO_MOVES, seats, ...forGame(byId("game").value) });
}

export function openEntry(entry, more = {}) {
  remember();
  update({ ...more, ...NO_MOVES, entry, unread: true, seats: [YOU, YOU], analysing: true });
}

export const openLog = (log, game) => openEntry(0, { ...forGame(game), ...NO_LOG, log });

export const followLink = (found, note) => update({ ...BLANK, ...found }, { isLink: true, note });

export const go = (ply) => update({ ply: Math.min(Math.max(ply, 0), state.moves.length) });

export const begin = (begun) => update({ begun });

// Goes to a position of the studied game, from any line.
export function goInGame(ply) {
  if (!isVariation()) return go(ply);
  remember();
  update({ moves: studied(), ply, paused: true });
}

export const backToGame = () => goInGame(sharedLength(state.moves, studied()));

export function keepLine() {
  remember();
  update({ record: null, entry: undefined, stopped: false });
}

// Plays moves from the position on the board. After several, the bots wait.
export function play(...line) {
  const moves = [...state.moves.slice(0, state.ply), ...line];
  const ply = moves.length;
  const how = { fresh: !state.begun };
  const known = [studied(), state.moves].find((longer) => sharedLength(moves, longer) === ply);
  if (known && state.seats.every((seat) => seat === YOU)) return update({ moves: known, ply }, how);
  const paused = line.length > 1 || (state.paused && !state.seats.includes(YOU));
  update({ ...(state.ply < state.moves.length && leaveLine()), moves, ply, paused }, how);
}

// You take `seat` in the position on the board, and `opponent` the other one.
export function playAgainst(opponent, seat) {
  const seats = seat ? [opponent, YOU] : [YOU, opponent];
  const record = state.record ? {} : asRecord();
  remember();
  update({ ...record, seats, moves: state.moves.slice(0, state.ply), paused: false });
}

// The ply that Undo returns to: your last turn, or one move back where no seat is yours. Else -1.
export function undoPly() {
  if (!state.seats.includes(YOU)) return state.ply - 1;
  return whole.movers.slice(0, state.ply).findLastIndex((seat) => state.seats[seat] === YOU);
}

export function undo() {
  if (state.begun) return begin("");
  const ply = undoPly();
  if (ply < 0) return;
  update({ ...leaveLine(), moves: state.moves.slice(0, ply), ply, paused: !state.seats.includes(YOU) });
}

export function pause() {
  if (state.ply === state.moves.length) return update({ paused: !state.paused });
  update({ ...leaveLine(), moves: state.moves.slice(0, state.ply), paused: false });
}

// A finished game keeps the names of those who played it.
export function changeSeats(seats) {
  const isUnnamed = whole.result !== null && (!state.record || isVariation());
  update({ ...(isUnnamed && asRecord()), seats });
}

export const swapSeats = () => changeSeats(state.seats.toReversed());
