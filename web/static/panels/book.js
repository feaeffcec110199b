// The analyst's opening book: its moves in the position on the board, and where the game left it.

import { go } from "../actions.js";
import { Refusal, ask, gamePath, lane } from "../api.js";
import { button, byId, html, show, tableRow } from "../dom.js";
import { state } from "../state.js";
import { verdict } from "../words.js";
import { lineButtons } from "./marks.js";

const inTurn = lane();

// Adds `book` to the scene, which is null if there is none, and `bookFault` if it cannot be read.
export async function loadBook(current, scene) {
  const { game, setup, moves, ply, analyst: player } = state;
  const send = () => ask(gamePath(game, "book"), { setup, moves, ply, player }, "Reading the opening book.");
  try {
    scene.book = await inTurn(current, send);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    Object.assign(scene, { book: null, bookFault: error.message });
  }
}

function departure({ script, view, book: { last, moves } }) {
  if (last === state.moves.length) return !moves.length && "The book lacks this position, and knows a later one.";
  const text = `${script.seats[view.whole.movers[last]]} left the book at move ${last + 1}. `;
  return [text, last !== state.ply && button("Go there", () => go(last))];
}

export function showBook(scene) {
  const { book, bookFault, drawn } = scene;
  if (book === undefined) return; // Its answer has yet to come.
  byId("book").hidden = !book && !bookFault;
  show("departure", book ? departure(scene) : bookFault);
  const rows = (book?.moves ?? []).map(({ line, positions, played, ...entry }) =>
    tableRow("td", [
      button(line[0], () => drawn.play(line[0])),
      verdict(entry),
      line.length,
      positions.toLocaleString("en"),
      [played && html("span", { class: "tag book" }, "bot's choice"), lineButtons(drawn, line, 1)],
    ]),
  );
  show("book-moves", rows.length > 0 && tableRow("th", ["Move", "Value", "Depth", "Positions", "Line"]), rows);
}
