// The settings: fit them to the game, show them, and take the user's changes.

import { changeSeats } from "./actions.js";
import { site } from "./api.js";
import { byId, offerOptions, show } from "./dom.js";
import { YOU, state, update } from "./state.js";

const NUMBERS = { ms: "The time of a move, in milliseconds,", threads: "The number of threads" };

let offeredFor = null; // The game whose choices the lists hold.
let typing = null; // The field that the user has not yet left.

const analysts = (facts) => facts.players.filter((name) => name !== "random");

// Fills in the defaults. Returns a note for each value that had to be replaced.
export function fitSettings({ facts }) {
  const notes = [];
  function choose(wanted, offered, usual, complaint) {
    if (offered.includes(wanted)) return wanted;
    if (wanted !== undefined) notes.push(complaint);
    return usual;
  }
  const players = [YOU, ...facts.players];
  const unknown = (name) => `This page has no player '${name}'. Name it to \`pocketzero play --player\`.`;
  state.seats = [0, 1].map((seat) => {
    const wanted = state.seats[seat] ?? players[seat];
    return choose(wanted, players, YOU, `${unknown(wanted)} Its seat is yours.`);
  });
  state.analyst = choose(state.analyst, analysts(facts), facts.analyst, unknown(state.analyst));
  state.encoder = choose(state.encoder, facts.encoders, facts.encoders[0], `There is no input set '${state.encoder}'.`);
  state.ms ??= Math.round(facts.ms);
  for (const [key, name] of Object.entries(NUMBERS)) {
    const most = site.limits[key];
    const allowed = Math.min(Math.max(Math.round(state[key]), 1), most);
    if (allowed !== state[key]) notes.push(`${name} is a whole number from 1 to ${most}, so it is now ${allowed}.`);
    state[key] = allowed;
  }
  return notes;
}

export function showSettings(game) {
  const { facts, script } = game;
  if (offeredFor !== game) {
    offeredFor = game;
    for (const seat of [0, 1]) {
      offerOptions(`seat${seat}`, [YOU, ...facts.players]);
      show(`name${seat}`, script.seats[seat]);
    }
    offerOptions("analyst", analysts(facts));
    offerOptions("encoder", facts.encoders);
    show("rules", script.rules);
  }
  const values = { ...state, seat0: state.seats[0], seat1: state.seats[1] };
  for (const id of ["game", "seat0", "seat1", "analyst", "encoder", "ms", "threads"])
    if (id !== typing && byId(id).value !== String(values[id])) byId(id).value = values[id];
  byId("analysing").checked = state.analysing;
  document.body.classList.toggle("analysing", state.analysing);
}

export function connectSettings() {
  for (const id of ["seat0", "seat1"])
    byId(id).onchange = () => changeSeats([byId("seat0").value, byId("seat1").value]);
  for (const id of ["analyst", "encoder"]) byId(id).onchange = () => update({ [id]: byId(id).value });
  for (const id of Object.keys(NUMBERS)) {
    const field = byId(id);
    field.max = site.limits[id];
    field.oninput = () => (typing = id);
    field.onblur = () => (typing = null);
    field.onchange = () => {
      typing = null;
      update({ [id]: Number(field.value) });
    };
  }
  byId("analysing").onchange = () => update({ analysing: byId("analysing").checked });
}
