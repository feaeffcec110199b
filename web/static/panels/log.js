// The open log: its games, and the openings that lose most.

import { openEntry, openLog } from "../actions.js";
import { Refusal, ask, gamePath, remembering, site, titleOf } from "../api.js";
import { button, byId, classesOf, html, offerOptions, range, scrollToItem, show, tableRow } from "../dom.js";
import { state, update } from "../state.js";
import { counted, percent } from "../words.js";
import { possibleGames } from "./opener.js";

const RESULTS = { 1: "1–0", 0: "draw", "-1": "0–1" };
const NO_FILTER = { losses: undefined, seat: undefined, like: undefined, page: undefined };

const load = remembering((game, topic, question) => ask(gamePath(game, topic), question, "Reading the log."));
let shownFor = null; // What the panel shows, so that moves on the board leave it alone.

export const loggedGame = () => load(state.game, "entry", { log: state.log, entry: state.entry });

const listingWith = (changes) => ({ listing: { ...state.listing, ...changes } });

function showChoices({ players, player, depth }) {
  offerOptions("log-player", players, player);
  byId("log-player").parentNode.hidden = !players.length;
  byId("log-player").onchange = ({ target }) => update(listingWith({ ...NO_FILTER, player: target.value }));
  offerOptions("depth", range(site.limits.depth).map((index) => [index + 1, counted(index + 1, "move")]), depth);
  byId("depth").onchange = ({ target }) => update(listingWith({ ...NO_FILTER, depth: Number(target.value) }));
  byId("losses").checked = Boolean(state.listing.losses);
  byId("losses").onchange = ({ target }) => update(listingWith({ losses: target.checked, page: undefined }));
}

function showOpenings({ seats }, script) {
  const tables = seats.map(({ games, lost, openings }, seat) => {
    const rows = openings.map(({ moves, like, ...count }) => {
      const choose = () => openEntry(like, listingWith({ ...NO_FILTER, losses: true, seat, like }));
      const now = state.listing.like === like && state.listing.seat === seat;
      const cells = [`${count.lost} of ${count.games}`, percent(count.lost / count.games), button(moves.join(" · ") || "no move", choose)];
      return tableRow("td", cells, { class: classesOf({ now }) });
    });
    const heading = `As ${script.seats[seat]}: lost ${lost.toLocaleString("en")} of ${counted(games, "game")}`;
    return [html("h3", {}, heading), html("table", { id: `openings${seat}` }, rows)];
  });
  show("openings", tables);
}

function showGames({ rows, total, matching, page, more }, script) {
  const items = rows.map(({ entry, names, length, result, forfeit }) => {
    const end = result === null ? "open" : `${RESULTS[result]}${forfeit ? " by forfeit" : ""}`;
    const parts = [
      html("small", {}, `${entry + 1}.`),
      html("span", {}, (names ?? script.seats).join(" – ")),
      html("small", {}, `${end}, ${counted(length, "move")}`),
    ];
    return button(parts, () => openEntry(entry), { class: classesOf({ now: entry === state.entry }) });
  });
  show("logged", items);
  scrollToItem(byId("logged"), byId("logged").querySelector(".now"));
  const turn = (text, to) => button(text, () => update(listingWith({ page: to })));
  show(
    "pages",
    matching < total && [`${matching.toLocaleString("en")} of them`, button("Show all", () => update(listingWith(NO_FILTER)))],
    page > 0 && turn("Earlier", page - 1),
    more && turn("Later", page + 1),
  );
}

function showNotes({ damage, damaged }, games) {
  const { log, game } = state;
  const others = games.filter((name) => name !== game).map((name) => button(titleOf(name), () => openLog(log, name)));
  show(
    "log-notes",
    damaged > 0 && html("p", { class: "fault" }, `${counted(damaged, "line")} had to be left out. ${damage.join(" ")}`),
    others.length > 0 && html("p", {}, "The log also fits: ", others),
  );
}

export async function showLog(current, { script }) {
  const { game, log, listing, entry } = state;
  const wanted = JSON.stringify([game, log, listing, entry]);
  byId("log").hidden = !log;
  if (!log || wanted === shownFor) return;
  try {
    const [found, games] = await current(Promise.all([load(game, "listing", { log, ...listing }), possibleGames(log)]));
    show("log-size", counted(found.total, "game"));
    byId("log-games").hidden = false;
    byId("log-study").hidden = found.total < 2;
    showNotes(found, games);
    showChoices(found);
    showOpenings(found, script);
    showGames(found, script);
    shownFor = wanted;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    shownFor = null;
    show("log-size");
    show("log-notes", html("p", { class: "fault" }, error.message));
    byId("log-games").hidden = true;
  }
}
