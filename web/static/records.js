// Games as text: in logs, and in the page's own link.

// A setup that is given as JSON reaches a game with sorted keys and no spaces.
function setupText(setup) {
  const sorted = (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return typeof setup === "string" ? setup : setup == null ? "" : JSON.stringify(setup, sorted);
}

function parsed(text) {
  try {
    const record = JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
    return Array.isArray(record.moves) ? [record] : [];
  } catch {
    return [];
  }
}

function title({ players, moves, result, forfeit, value }) {
  const end = { 1: "1-0", 0: "draw", "-1": "0-1" }[result];
  return [
    `${moves.length} moves`,
    forfeit ? `seat ${forfeit.seat} forfeits: ${forfeit.reason}` : end,
    typeof value === "number" && `value ${value.toFixed(2)}`,
    Array.isArray(players) && players.join(" against "),
  ].filter(Boolean).join(", ");
}

// The text is one JSON object, or has one on some of its lines. A bot's last line holds the most.
export function readLog(text) {
  const whole = parsed(text);
  const records = whole.length ? whole : text.split("\n").flatMap(parsed);
  if (!records.length) throw new Error('That holds no game. A game is JSON with a list of "moves".');
  const games = records.map((record, index) => ({
    game: typeof record.game === "string" ? record.game : undefined,
    setup: setupText(record.setup),
    moves: record.moves.map(String),
    title: `${index + 1}: ${title(record)}`,
  }));
  return { games, first: "evals" in records[0] ? games.length - 1 : 0 };
}

export function toLink({ game, setup, moves, ply, seats, paused }) {
  const fields = [["game", game], ...(setup ? [["setup", setup]] : []), ["ply", ply]];
  if (paused) fields.push(["paused", 1]);
  fields.push(...seats.map((seat) => ["seat", seat]), ...moves.map((move) => ["m", move]));
  return `#${new URLSearchParams(fields)}`;
}

export function fromLink(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  return {
    game: fields.get("game") ?? undefined,
    setup: fields.get("setup") ?? undefined,
    moves: fields.getAll("m"),
    ply: /^\d+$/.test(fields.get("ply")) ? Number(fields.get("ply")) : undefined,
    seats: fields.getAll("seat"),
    paused: fields.has("paused"),
  };
}
