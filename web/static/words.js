// Numbers and values in words.

export const signed = (value) => (value > -0.005 ? "+" : "-") + Math.abs(value).toFixed(2);

export const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

export const verdict = ({ value, proven }) =>
  proven ? ["loss", "draw", "win"][Math.sign(value) + 1] : signed(value);

export const worth = (entry) => (entry.proven ? `a proven ${verdict(entry)}` : verdict(entry));

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Turns a value for seat 0 into the one for `seat`, or back.
export const forSeat = (entry, seat) => entry && { ...entry, value: seat ? -entry.value : entry.value };

// A seat's name in the game, with its player's if that is known.
export const sideName = (script, names, seat) => script.seats[seat] + (names ? ` (${names[seat]})` : "");
