// Questions to the server.

import { withSign } from "./notices.js";

const POLL_MS = 1500;
const COMPILING = "Its code is compiled on first use, which can take a quarter of a minute.";

// The server has said no, in words for the user.
export class Refusal extends Error {}

export class NoAnswer extends Error {
  message = "The server does not answer. Is `pocketzero play` still running?";
}

// `body` is a file, or is sent as JSON. `waiting` is the sign to show once `expectedMs` have passed.
export function ask(path, body, waiting = "Waiting for the server.", expectedMs = 0) {
  return withSign(waiting, request(path, body), expectedMs);
}

export const preparing = (what) => `Preparing ${what}. ${COMPILING}`;

async function request(path, body) {
  const json = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const post = body ? { method: "POST", ...(body instanceof Blob ? { body } : json) } : {};
  const response = await fetch(`/api/${path}`, post).catch(() => Promise.reject(new NoAnswer()));
  if (response.ok) return response.json().catch(() => Promise.reject(new NoAnswer()));
  const { error } = await response.json().catch(() => ({}));
  throw new Refusal(error ?? `The server has failed with status ${response.status}. Its terminal says why.`);
}

let returning = null;

export function serverReturns() {
  async function poll() {
    do await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    while (!(await request("site").catch(() => false)));
    returning = null;
  }
  return (returning ??= poll());
}

// Returns a function that sends one request at a time, so that quick clicks leave no queue on the server.
export function lane() {
  let last = null;
  return async (current, send) => {
    await current(last);
    const answer = send();
    last = answer.catch(() => {});
    return current(answer);
  };
}

// Returns `load` with its answers kept by its arguments. A failure is not kept.
export function remembering(load) {
  const kept = new Map();
  return (...words) => {
    const key = JSON.stringify(words);
    if (!kept.has(key)) {
      kept.set(key, load(...words));
      kept.get(key).catch(() => kept.delete(key));
    }
    return kept.get(key);
  };
}

export const gamePath = (game, topic) => `${encodeURIComponent(game)}/${topic}`;

export const site = await request("site");

export const titleOf = (game) => new Map(site.games).get(game) ?? game;
