// Draw all that depends on the searches and the book, with what is known so far.

import { state } from "../state.js";
import { showAdvice } from "./advice.js";
import { showBook } from "./book.js";
import { showGraph } from "./graph.js";
import { showLines } from "./lines.js";
import { showMoves } from "./moves.js";
import { showReview } from "./review.js";

export function showAnalysis(scene) {
  showMoves(scene);
  if (!state.analysing) return;
  showReview(scene);
  showGraph(scene);
  showLines(scene);
  showAdvice(scene); // After the lines, since it draws over their values on the board.
  showBook(scene);
}
