// A click is lost if its target is redrawn between the press and the release. So drawing waits.

const CLICK_MS = 100; // A tap's click may follow its release by this long.

let held = null;

function release() {
  held?.resolve();
  held = null;
}

function releaseAfter(ms) {
  const press = held;
  setTimeout(() => held === press && release(), ms);
}

addEventListener("pointerdown", ({ target, button }) => {
  const earlier = held;
  held = !button && target.closest("button, svg, tr") ? Promise.withResolvers() : null;
  earlier?.resolve(held?.promise);
});
addEventListener("click", () => releaseAfter(0), true);
addEventListener("pointerup", () => releaseAfter(CLICK_MS));
for (const event of ["pointercancel", "contextmenu", "blur"]) addEventListener(event, release);

export const pointerReleased = () => held?.promise;
