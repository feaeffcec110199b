// What several panels say alike about the studied game's moves.

import { button, html } from "../dom.js";
import { findings } from "../searches.js";
import { state, studiedPlies } from "../state.js";

const LINE_MOVES = 12;

// Whether a match, and no player, chose this move.
export const isImposed = (ply) => ply < (state.record?.opening ?? 0);

// The players' mistakes, the largest first. An imposed move counts only if it lost the game.
export const mistakes = () =>
  state.analysing ? (findings()?.mistakes ?? []).filter(({ ply, decisive }) => decisive || !isImposed(ply)) : [];

// How sure the review is of a decisive mistake, in words.
export const lostTheGame = ({ ply }) => `${findings().values[ply + 1].proven ? "" : "probably "}lost the game`;

// The mistake that a move of the line on the board is, if any.
export const mistakeAt = (ply) => ply < studiedPlies() && mistakes().find((mistake) => mistake.ply === ply);

// A button for each move of a line, which plays the line up to there.
export const lineButtons = (drawn, line, from = 0) =>
  html(
    "span",
    { class: "line" },
    line.slice(from, LINE_MOVES).map((move, index) => button(move, () => drawn.play(...line.slice(0, from + index + 1)))),
  );
