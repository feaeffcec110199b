// All that the user has chosen. The address holds it, and the page is drawn from it.

import { say } from "./notices.js";

export const YOU = "you";

// An undefined value stands for the game's default, or for a fresh deal.
export const NO_MOVES = {
  setup: undefined,
  moves: [], // The line on the board.
  ply: 0, // How many of them are played in the position shown.
  begun: "", // A partly entered move.
  paused: false,
  record: null, // A game that stays while the user tries other lines: its moves, names and opening.
  entry: undefined, // The record's place in the log.
  unread: false, // Whether the moves have yet to be read from there.
  stopped: false, // Whether the user has stopped the review.
};
export const NO_SETTINGS = { seats: [], ms: undefined, analyst: undefined, encoder: undefined };
export const NO_LOG = { log: undefined, listing: {} }; // The listing has the choices in its list of games.
export const BLANK = { game: undefined, threads: 1, analysing: false, ...NO_MOVES, ...NO_SETTINGS, ...NO_LOG };

// Its values are replaced, and never changed in place.
export const state = { ...BLANK };

let listener = null;

export function onUpdate(action) {
  listener = action;
}

// Makes a change that the user has asked for. `how` goes to the listener.
export function update(changes, how) {
  say("");
  Object.assign(state, "ply" in changes && { begun: "" }, changes);
  listener(how);
}

export const positionAt = (ply) => ({ setup: state.setup, moves: state.moves.slice(0, ply) });

// The game that the review and the graph are about.
export const studied = () => state.record?.moves ?? state.moves;

export function sharedLength(moves, others) {
  const first = moves.findIndex((move, ply) => move !== others[ply]);
  return first < 0 ? moves.length : first;
}

// Up to this ply, the line on the board is the studied game.
export const studiedPlies = () => sharedLength(state.moves, studied());

export const isVariation = () => studiedPlies() < Math.max(state.moves.length, studied().length);

export const studiedNames = () => (state.record ? state.record.names : state.seats);

export const playersNames = () => (isVariation() ? state.seats : studiedNames());
