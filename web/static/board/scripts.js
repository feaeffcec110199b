// Load a game's facts and its board script, and say where a script has a mistake.

import { ask, gamePath, preparing, remembering, titleOf } from "../api.js";
import { html } from "../dom.js";

const PLAIN = { seats: ["Seat 0", "Seat 1"], rules: "" };

// `fault` says why the game has to do without its script.
export const loadGame = remembering(async (name) => {
  const facts = await ask(gamePath(name, "facts"), null, preparing(titleOf(name)));
  const address = `/api/${gamePath(name, "board.js")}`;
  try {
    return { facts, script: { ...PLAIN, ...(facts.script && (await import(address))) } };
  } catch (error) {
    return { facts, script: PLAIN, fault: describeFault(facts.script, error, await reportedLine(address)) };
  }
});

// An import's syntax error has no line, but the browser reports one for a script element.
function reportedLine(address) {
  return new Promise((resolve) => {
    let line;
    function hear(event) {
      if (event.filename?.endsWith(address)) line = event.lineno;
      event.preventDefault();
    }
    function finish() {
      removeEventListener("error", hear);
      resolve(line);
    }
    addEventListener("error", hear);
    document.head.append(html("script", { type: "module", src: address, onload: finish, onerror: finish }));
  });
}

export function describeFault(file, error, reported) {
  const line = error?.stack?.match(/\/api\/[^/]+\/board\.js:(\d+)/)?.[1] ?? reported;
  return `${file}${line ? `, line ${line}` : ""}: ${error}. Correct it, and reload this page.`;
}
