// The message, and the sign that shows while the server is slow to answer.

import { button, html, show } from "./dom.js";

const BRIEF_MS = 3000;
const PATIENCE_MS = 500; // A wait gets its sign after this time.

let timer = null; // Set while a brief message shows.
const signs = new Set();
let tasks = 0;

// The message stays until the user's next action. With no text, it goes now.
export function say(text) {
  clearTimeout(timer);
  timer = null;
  show("message", text && [html("span", {}, text), button("×", () => say(""), { "aria-label": "Close" })]);
}

// The message goes by itself, or with the next change.
export function sayBriefly(text) {
  say(text);
  timer = setTimeout(dropBriefMessage, BRIEF_MS);
}

export const dropBriefMessage = () => timer && say("");

// Shows `text` once the promise takes clearly longer than `expectedMs`.
export async function withSign(text, promise, expectedMs = 0) {
  const sign = { text };
  const showNewest = () => show("waiting", [...signs].at(-1)?.text);
  const delay = setTimeout(() => {
    signs.add(sign);
    showNewest();
  }, expectedMs + PATIENCE_MS);
  try {
    return await promise;
  } finally {
    clearTimeout(delay);
    signs.delete(sign);
    showNewest();
  }
}

// Marks the page as busy while any such work goes on.
export async function busy(work) {
  document.body.ariaBusy = ++tasks > 0;
  try {
    await work();
  } finally {
    document.body.ariaBusy = --tasks > 0;
  }
}
