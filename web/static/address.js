// The state as the page's address. The moves come last, and `length` shows if some are cut off.

import { BLANK, sharedLength, state } from "./state.js";

const TEXTS = ["game", "setup", "analyst", "encoder", "begun", "log"];
const NUMBERS = ["ply", "ms", "threads", "entry"];
const FLAGS = ["paused", "analysing", "stopped"];
const LISTING = {
  player: String,
  depth: Number,
  losses: Boolean,
  seat: Number,
  like: Number,
  page: Number,
};

let written = null; // The last address that the page itself has set.

function recordFields({ moves, names, opening }) {
  const shared = sharedLength(moves, state.moves);
  return [
    ["record", shared],
    ["opening", opening || undefined],
    ...(names ?? []).map((name) => ["name", name]),
    ...moves.slice(shared).map((move) => ["r", move]),
  ];
}

export function writeAddress() {
  const fields = [
    ["game", state.game],
    ["length", state.moves.length || undefined],
    ...[...TEXTS.slice(1), ...NUMBERS, ...FLAGS].map((key) => [key, state[key]]),
    ...state.seats.map((seat) => ["seat", seat]),
    ...Object.entries(state.listing).map(([key, value]) => [`list.${key}`, value]),
    ...(state.record ? recordFields(state.record) : []),
    ...state.moves.map((move) => ["m", move]),
  ];
  const given = fields.filter(([, value]) => ![undefined, false, ""].includes(value));
  const address = `#${new URLSearchParams(given.map(([key, value]) => [key, value === true ? 1 : value]))}`;
  // A link that the page could not follow exactly stays in the browser's history.
  history[written === false ? "pushState" : "replaceState"](null, "", address);
  written = address;
}

export function keepAddress() {
  written = false;
}

// Call it before moves are dropped, so that the browser's Back button brings them back.
export function remember() {
  if (written && (state.moves.length || state.log)) history.pushState(null, "", written);
}

// Returns the state in the address, and a note if the address has lost some of its moves.
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const number = (key) => (/^\d+(\.\d+)?$/.test(fields.get(key)) ? Number(fields.get(key)) : undefined);
  const moves = fields.getAll("m");
  const found = { ...BLANK, moves, ply: moves.length, seats: fields.getAll("seat"), listing: {} };
  for (const key of TEXTS) found[key] = fields.get(key) ?? found[key];
  for (const key of NUMBERS) found[key] = number(key) ?? found[key];
  for (const key of FLAGS) found[key] = fields.has(key);
  for (const [key, read] of Object.entries(LISTING))
    if (fields.has(`list.${key}`)) found.listing[key] = read(fields.get(`list.${key}`));
  if (fields.has("record")) {
    const names = fields.getAll("name");
    found.record = {
      moves: [...moves.slice(0, number("record")), ...fields.getAll("r")],
      names: names.length === 2 ? names : null,
      opening: number("opening") ?? 0,
    };
  }
  const length = Math.max(number("length") ?? 0, found.ply);
  found.ply = Math.min(Math.floor(found.ply), moves.length);
  written = null;
  if (length <= moves.length) return { found };
  const note = `This link is cut off: it has ${moves.length} of its ${length} moves.`;
  return { found: { ...found, paused: true }, note };
}
