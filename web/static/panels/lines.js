// The best moves of the position on the board.

import { drawMoveTexts } from "../board/overlays.js";
import { button, html, show, tableRow } from "../dom.js";
import { findings, thoughtAfter } from "../searches.js";
import { positionAt, state, studied, studiedPlies } from "../state.js";
import { counted, forSeat, percent, verdict, worth } from "../words.js";
import { lineButtons } from "./marks.js";

// What the review has found for the mover at a ply of the line on the board, if anything.
const reviewed = (ply, mover) => ply <= studiedPlies() && forSeat(findings()?.values[ply], mover);

function showThought(thought, { script, view }) {
  const { evals, seconds, label } = thought;
  const hindsight = state.ply < studied().length && reviewed(state.ply, view.mover);
  show(
    "thought",
    html("b", {}, `For ${script.seats[view.mover]}: ${worth(thought)}. `),
    hindsight && !thought.proven && html("b", {}, `With the later moves: ${worth(hindsight)}. `),
    html("span", { title: label }, `${counted(evals, "evaluation")} in ${Math.round(1000 * seconds)} ms.`),
  );
}

export function showLines(scene) {
  const { view, drawn } = scene;
  const thought = view.result === null && thoughtAfter(positionAt(state.ply).moves);
  if (!thought) {
    show("thought", view.result === null ? "Searching." : "The game is over.");
    show("lines");
    return;
  }
  showThought(thought, scene);
  const hasChances = "probability" in thought.lines[0];
  const played = state.moves[state.ply];
  const outcome = reviewed(state.ply + 1, view.mover);
  const playedTag = html("span", { class: "tag played" }, outcome ? `played, and led to ${verdict(outcome)}` : "played");
  const row = (line, cells) => {
    const [move] = line;
    const texts = [button(move, () => drawn.play(move)), ...cells, [move === played && playedTag, lineButtons(drawn, line, 1)]];
    return tableRow("td", texts, { class: move === played && "played" });
  };
  const rows = thought.lines.map((line) =>
    row(line.moves, [verdict(line), hasChances ? percent(line.probability) : line.visits.toLocaleString("en")]),
  );
  if (played !== undefined && !thought.lines.some(({ moves }) => moves[0] === played)) rows.push(row([played], ["", ""]));
  show("lines", tableRow("th", ["Move", "Value", hasChances ? "Probability" : "Visits", "Line"]), rows);
  const texts = thought.lines.map((line) => [line.moves[0], hasChances ? percent(line.probability) : verdict(line)]);
  drawMoveTexts(drawn, new Map(texts));
}
