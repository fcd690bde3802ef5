// A row of thumbnails around the current item, each with its labelling state.

/** @import { MountArguments } from "./types.js" */

import { createButton, createElement, queryElement } from "./dom.js";

/** @typedef {{id: string, number: number, title: string, url: string, state: string}} Thumbnail */

/** @type {Record<string, string>} */
const STATE_TITLES = { untouched: "Untouched", partly: "Partly labelled", done: "Done" };

/** @type {WeakMap<HTMLElement, AbortController>} The listener of each strip's latest mount. */
const subscriptions = new WeakMap();

/**
 * @param {HTMLElement} button
 * @param {string} state
 */
function setState(button, state) {
  button.dataset.state = state;
  button.title = button.ariaLabel = [button.dataset.title, STATE_TITLES[state]].filter(Boolean).join(" · ");
}

/** @param {string} src */
function createThumbnailButton(src) {
  const image = createElement("img", { src, alt: "", loading: "lazy", fetchPriority: "low" });
  return createButton({}, image, createElement("b"));
}

/** @param {MountArguments<{thumbnails: Thumbnail[], current: string, follows_editor: boolean}>} component */
export function mount({ parentElement, data, setTriggerValue }) {
  const strip = queryElement(parentElement, ".filmstrip");
  const existing = new Map([...strip.querySelectorAll("button")].map((button) => [button.dataset.id, button]));
  const buttons = data.thumbnails.map(({ id, number, title, url, state }) => {
    const button = existing.get(id) ?? createThumbnailButton(url);
    Object.assign(button.dataset, { id, title });
    button.onclick = () => setTriggerValue("picked", id);
    button.ariaCurrent = String(id === data.current);
    queryElement(button, "b").textContent = String(number);
    setState(button, state);
    return button;
  });
  if (buttons.length !== existing.size || buttons.some((button, index) => button !== strip.children[index])) {
    strip.replaceChildren(...buttons);
  }

  const currentIndex = data.thumbnails.findIndex(({ id }) => id === data.current);
  const position = `${data.current} ${currentIndex}`; // the index changes when items are inserted before it
  if (strip.dataset.position !== position) {
    strip.dataset.position = position;
    const current = buttons[currentIndex];
    requestAnimationFrame(() => strip.scrollTo(current.offsetLeft - (strip.clientWidth - current.clientWidth) / 2, 0));
  }

  // Editors save without a rerun, and report their item's state by this event.
  const handleStateChange = (/** @type {Event} */ event) => {
    const { item, state } = /** @type {CustomEvent} */ (event).detail;
    const button = buttons.find(({ dataset }) => dataset.id === item);
    if (data.follows_editor && button?.dataset.state) setState(button, state);
  };
  const subscription = new AbortController();
  subscriptions.get(strip)?.abort();
  subscriptions.set(strip, subscription);
  addEventListener("paarvai-state", handleStateChange, { signal: subscription.signal });
  return () => strip.isConnected || subscription.abort();
}
