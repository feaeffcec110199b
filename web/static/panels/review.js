// The review's progress, and its answer to where the game was lost.

import { goInGame } from "../actions.js";
import { button, byId, html, show } from "../dom.js";
import { findings, movesToReview } from "../searches.js";
import { state, studied, studiedNames, update } from "../state.js";
import { sideName } from "../words.js";
import { isImposed, lostTheGame, mistakes } from "./marks.js";

const LISTED_MISTAKES = 5;

function goToMistake({ ply }) {
  goInGame(ply);
  byId("table").scrollIntoView({ block: "nearest" });
}

function answer(name) {
  const decisive = mistakes().find((mistake) => mistake.decisive);
  if (decisive) {
    const { ply, seat, played, best } = decisive;
    const cause = isImposed(ply) ? `The match's opening imposed ${played}` : `It played ${played}`;
    const texts = [html("b", {}, `${name(seat)} ${lostTheGame(decisive)} at move ${ply + 1}.`), `${cause}, and ${best} is better.`];
    return button(texts, () => goToMistake(decisive), { id: "decisive" });
  }
  if (movesToReview()) return null;
  if (!studied().length) return "There is no move to review yet.";
  const { loser, result } = findings();
  if (loser !== null) return `No single move lost the game for ${name(loser)}. It slipped away, or was lost from the start.`;
  if (result === 0) return "The game is drawn, so no move lost it.";
  return mistakes().length ? "Neither side is lost where the moves stop." : "The search finds no mistake.";
}

function showProgress() {
  const total = studied().length;
  const done = total - movesToReview();
  byId("reviewing").hidden = done === total;
  Object.assign(byId("progress"), { max: total || 1, value: done });
  show("judged", `${done} of ${total} moves`);
  show("stop", state.stopped ? "Go on" : "Stop");
  byId("stop").onclick = () => update({ stopped: !state.stopped });
}

export function showReview({ script }) {
  showProgress();
  show("verdict", answer((seat) => sideName(script, studiedNames(), seat)));
  const others = mistakes().filter(({ decisive }) => !decisive).slice(0, LISTED_MISTAKES);
  const item = (mistake) => {
    const { ply, seat, played, best, loss } = mistake;
    const title = `${script.seats[seat]} played ${played}, and ${best} is better by ${loss.toFixed(2)}.`;
    return button(`${ply + 1}. ${script.seats[seat]} -${loss.toFixed(2)}`, () => goToMistake(mistake), { title });
  };
  show("mistakes", others.length > 0 && [html("span", {}, "Mistakes:"), others.map(item)]);
  byId("analyst").title = findings() ? `Reviewed by ${findings().label}` : "";
}
