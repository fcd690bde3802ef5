// Page reruns that a script requests by itself. A rerun interrupts the one before it, and could discard the user's
// click or change of page, so these are sent only while the page is idle. Callers retry.

/** @import { SetTriggerValue } from "./types.js" */

// Streamlit reports a run only once the server has begun it. These cover the interval before that.
const INPUT_GRACE_MS = 700;
const TRIGGER_TIMEOUT_MS = 5000;
const IDLE_SELECTOR = "[data-test-script-state=notRunning][data-test-connection-state=CONNECTED]";

let lastInputTime = -Infinity;
let lastTriggerTime = -Infinity;

for (const type of ["pointerdown", "pointerup", "keydown"]) {
  addEventListener(type, () => (lastInputTime = performance.now()), true);
}

new MutationObserver(() => {
  if (document.querySelector("[data-test-script-state=running]")) lastTriggerTime = -Infinity;
}).observe(document.body, { subtree: true, attributeFilter: ["data-test-script-state"] });

/** Hold back automatic reruns until the rerun for a trigger that was just set has begun. */
export function deferIdleReruns() {
  lastTriggerTime = performance.now();
}

/**
 * Rerun the page if it is idle, and return whether the request was sent.
 * @param {SetTriggerValue} setTriggerValue The component must declare `on_outdated_change`.
 */
export function rerunIfIdle(setTriggerValue) {
  const resumeTime = Math.max(lastInputTime + INPUT_GRACE_MS, lastTriggerTime + TRIGGER_TIMEOUT_MS);
  if (performance.now() < resumeTime || !document.querySelector(IDLE_SELECTOR)) return false;
  deferIdleReruns();
  setTriggerValue("outdated", true);
  return true;
}
