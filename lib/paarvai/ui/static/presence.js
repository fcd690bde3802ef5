// Renews this tab's lease on its image, and names the other users who have that image open.

/** @import { MountArguments } from "./types.js" */

import { queryElement, setText } from "./dom.js";
import { CoalescingLoader, fetchJson } from "./http.js";

const HEARTBEAT_INTERVAL_MS = 3000;

/** @param {MountArguments<{url: string, item: string}>} component */
export function mount({ parentElement, data }) {
  /** @type {HTMLElement & {timer?: ReturnType<typeof setInterval>}} */
  const root = queryElement(parentElement, ".presence");
  const loader = new CoalescingLoader(async () => {
    /** @type {string[]} */
    const names = await fetchJson(data.url);
    root.hidden = !names.length;
    setText(root, `Also here: ${names.join(", ")}`);
  });
  clearInterval(root.timer);
  // Unlike `loader.poll`, this goes on in a hidden tab, whose user keeps the image.
  root.timer = setInterval(
    () => (root.isConnected ? loader.refresh() : clearInterval(root.timer)),
    HEARTBEAT_INTERVAL_MS,
  );
  loader.refresh();
}
