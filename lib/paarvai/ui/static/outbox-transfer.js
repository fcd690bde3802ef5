// Recovers actions that were queued while the app ran on another port.
//
// localStorage is separate for each port, but cookies are not. A cookie marks each port whose outbox is not empty.
// A page on another port loads the marked port's relay page (`server/templates/outbox-relay.html`) in a frame and
// takes the actions from it. The relay page comes from the HTTP cache, so no server needs to listen on that port.

/** @import { Outbox } from "./outbox.js" */
/** @import { OutboxEntry } from "./types.js" */

import { showBanner } from "./banner.js";
import { createElement } from "./dom.js";

/** @typedef {{workspace: string, api_url: string, relay_url: string}} ServerDescription */

const CHECK_INTERVAL_MS = 1000;
const RELAY_TIMEOUT_MS = 15_000;
const COOKIE_MAX_AGE_SECONDS = 365 * 86_400;

/**
 * @param {Outbox} outbox
 * @param {ServerDescription} server
 */
export async function startOutboxTransfer(outbox, server) {
  const cookiePrefix = `paarvai-${server.workspace}-outbox-`;
  const markOwnPort = () => setCookie(cookiePrefix + location.port, outbox.listPending().length > 0);
  outbox.subscribe(markOwnPort);
  markOwnPort();

  // The relay page writes this key after another port has taken the actions. An offline tab then follows them.
  addEventListener("storage", ({ key, newValue }) => {
    const isConnected = document.querySelector("[data-test-connection-state=CONNECTED]");
    if (key === `paarvai:${server.workspace}:moved` && newValue && !isConnected) location.port = newValue;
  });

  (await loadFrame(server.relay_url)).remove(); // puts this port's relay page in the HTTP cache
  const skippedPorts = new Set([location.port]);
  for (;;) {
    for (const [, port] of document.cookie.matchAll(new RegExp(`${cookiePrefix}(\\d*)=`, "g"))) {
      if (skippedPorts.has(port)) continue;
      if (await transferEntries(outbox, server, port)) {
        setCookie(cookiePrefix + port, false); // an open tab on that port sets it again if it queues more
        continue;
      }
      skippedPorts.add(port);
      showBanner(`Some edits wait in this browser for port ${port}. Start paarvai --port ${port} and open it once.`);
    }
    await new Promise((resolve) => setTimeout(resolve, CHECK_INTERVAL_MS));
  }
}

/**
 * Move the entries of the outbox on `port` into `outbox`. Return false if some remain there.
 * @param {Outbox} outbox
 * @param {ServerDescription} server
 * @param {string} port
 */
async function transferEntries(outbox, { workspace, api_url, relay_url }, port) {
  const relayUrl = Object.assign(new URL(relay_url, location.href), { port });
  const frame = await loadFrame(relayUrl.href);
  /** @returns {Promise<OutboxEntry[]>} The entries that remain after deleting `removedKeys`. */
  const callRelay = (/** @type {string[]} */ removedKeys) =>
    new Promise((resolve, reject) => {
      const channel = new MessageChannel();
      channel.port1.onmessage = ({ data }) => resolve(data);
      setTimeout(reject, RELAY_TIMEOUT_MS);
      frame.contentWindow?.postMessage({ workspace, apiUrl: api_url, removedKeys }, relayUrl.origin, [channel.port2]);
    });
  try {
    let entries = await callRelay([]);
    while (entries.length) {
      if (!entries.every((entry) => entry.url.startsWith(`${api_url}/`))) return false;
      outbox.addEntries(entries);
      entries = await callRelay(entries.map((entry) => entry.key));
    }
    return true;
  } catch {
    return false;
  } finally {
    frame.remove();
  }
}

/** @param {string} src */
async function loadFrame(src) {
  const frame = createElement("iframe", { src, hidden: true });
  frame.sandbox.add("allow-scripts", "allow-same-origin");
  await new Promise((resolve) => {
    frame.onload = resolve;
    setTimeout(resolve, RELAY_TIMEOUT_MS);
    document.body.append(frame);
  });
  return frame;
}

/**
 * @param {string} name
 * @param {boolean} isSet
 */
function setCookie(name, isSet) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing on plain HTTP, and asynchronous
  document.cookie = `${name}=1; path=/; samesite=strict; max-age=${isSet ? COOKIE_MAX_AGE_SECONDS : 0}`;
}
