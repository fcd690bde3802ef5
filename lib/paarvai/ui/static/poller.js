// Polls a URL, and reruns the page when the reply's `value` differs from the one that the page was rendered with.
// If the reply has a `fraction` and a `message`, they are shown as a progress bar.

/** @import { MountArguments } from "./types.js" */

import { queryElement, setText } from "./dom.js";
import { CoalescingLoader, fetchJson } from "./http.js";
import { rerunIfIdle } from "./rerun.js";

/** @typedef {{value: unknown, fraction?: number, message?: string}} Status */

const POLL_INTERVAL_MS = 500;

/**
 * @param {HTMLElement} root
 * @param {Status} status
 */
function renderProgress(root, { fraction, message }) {
  root.hidden = fraction === undefined;
  queryElement(root, "progress", HTMLProgressElement).value = fraction ?? 0;
  setText(queryElement(root, ".message"), message ?? "");
}

/** @param {MountArguments<{url: string, title: string, status: Status}>} component */
export function mount({ parentElement, data, setTriggerValue }) {
  /** @type {HTMLElement & {polling?: AbortController}} */
  const root = queryElement(parentElement, ".poller");
  const polling = new AbortController();
  root.polling?.abort();
  root.polling = polling;
  setText(queryElement(root, ".title"), data.title);
  renderProgress(root, data.status);
  const loader = new CoalescingLoader(async () => {
    if (!root.isConnected) return polling.abort();
    /** @type {Status} */
    const status = await fetchJson(data.url, { signal: polling.signal });
    renderProgress(root, status);
    if (root.isConnected && status.value !== data.status.value) rerunIfIdle(setTriggerValue);
  });
  loader.poll(POLL_INTERVAL_MS, polling.signal);
}
