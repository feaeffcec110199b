// The engine's searches: a player's thought, and the review of the studied game.

import { ask, gamePath, lane, preparing } from "./api.js";
import { positionAt, state, studied } from "./state.js";

const LONGEST_EXPECTED_MS = 400; // A longer search gets a sign of its own.
const REVIEW_STEP_MS = 3000; // The progress bar is sign enough for this long.

const inTurn = lane();
const thoughts = new Map();
const reviews = new Map();

const keyOf = (moves) => JSON.stringify([state.game, state.setup, state.analyst, state.ms, moves]);
const thoughtKey = (moves) => keyOf(moves) + state.threads;

export function think(current, player) {
  const { game, ms, threads, ply } = state;
  const sign = ms > LONGEST_EXPECTED_MS ? `${player} searches for ${ms / 1000} s.` : preparing(player);
  const question = { ...positionAt(ply), player, ms, threads };
  return inTurn(current, () => ask(gamePath(game, "think"), question, sign, Math.min(ms, LONGEST_EXPECTED_MS)));
}

// The analyst's thought after some moves, if it has had one.
export const thoughtAfter = (moves) => thoughts.get(thoughtKey(moves));

export async function analyse(current) {
  const key = thoughtKey(positionAt(state.ply).moves);
  if (!thoughts.has(key)) thoughts.set(key, await think(current, state.analyst));
}

// What the review has found so far, or null before its first step.
export const findings = () => reviews.get(keyOf(studied())) ?? null;

export const movesToReview = () => findings()?.left ?? studied().length;

// Has the server judge some more moves, from the last to the first.
export async function advanceReview(current) {
  const { game, setup, analyst: player, ms } = state;
  const question = { setup, moves: studied(), player, ms };
  const send = () => ask(gamePath(game, "review"), question, "The review takes a closer look.", REVIEW_STEP_MS);
  const found = await inTurn(current, send);
  reviews.set(keyOf(question.moves), found);
}
