// A durable queue of label actions. Each stays in localStorage until the server has written it to disk, so it
// survives a closed tab or a stopped server. Every tab sends every action, oldest first; the server ignores repeats.

/** @import { Operation, OutboxChange, OutboxEntry } from "./types.js" */

import { fetchJson, RequestError } from "./http.js";
import { generateId } from "./ids.js";

const RETRY_INTERVAL_MS = 700;
const REQUEST_TIMEOUT_MS = 20_000;
// Browsers complete keepalive requests after the tab closes, up to 64 KB in all. Two may be in flight.
const MAX_KEEPALIVE_BYTES = 30_000;
const MAX_BATCH_SIZE = 50;
// An action that gets one of these is dropped. After any other failure it is sent again.
const REJECTION_STATUSES = [400, 403];

/** @type {Map<string, Outbox>} */
const outboxes = new Map();

/** Dispatches "change" whenever the queue or its errors change. Methods take a prefix that selects actions by URL. */
export class Outbox extends EventTarget {
  #keyPrefix;
  #storage;
  /** @type {Map<string, OutboxEntry>} Entries that exceeded the storage quota, by key. */
  #volatileEntries = new Map();
  /** @type {Map<string, string>} The message of the latest failed attempt, by URL. */
  #errors = new Map();
  #isSending = false;
  #lastTimestamp = 0;

  /**
   * @param {string} workspaceId
   * @param {Storage} storage
   */
  constructor(workspaceId, storage) {
    super();
    this.#keyPrefix = `paarvai:${workspaceId}:outbox:`;
    this.#storage = storage;
  }

  /** Whether closing the tab would lose an action. */
  get hasVolatileEntries() {
    return this.#volatileEntries.size > 0;
  }

  /**
   * Return the undelivered actions, oldest first.
   * @returns {OutboxEntry[]}
   */
  listPending(urlPrefix = "") {
    return [...Object.keys(this.#storage), ...this.#volatileEntries.keys()]
      .filter((key) => key.startsWith(this.#keyPrefix))
      .sort()
      .map((key) => this.#volatileEntries.get(key) ?? JSON.parse(this.#storage.getItem(key) ?? "null"))
      .filter((entry) => entry?.url.startsWith(urlPrefix));
  }

  /** Return why the pending actions could not be delivered, or "". */
  getError(urlPrefix = "") {
    const failedEntry = this.listPending(urlPrefix).find((entry) => this.#errors.has(entry.url));
    return (failedEntry && this.#errors.get(failedEntry.url)) ?? "";
  }

  /** @returns {"saved" | "saving" | "offline"} */
  getStatus(urlPrefix = "") {
    if (!this.listPending(urlPrefix).length) return "saved";
    return this.getError(urlPrefix) ? "offline" : "saving";
  }

  /** Resolve with the status once it is "saved" or "offline". */
  async waitUntilSettled(urlPrefix = "") {
    while (this.getStatus(urlPrefix) === "saving") {
      await new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
    }
    return this.getStatus(urlPrefix);
  }

  /**
   * @param {(change: OutboxChange) => void} listener
   * @param {AbortSignal} [signal]
   */
  subscribe(listener, signal) {
    this.addEventListener("change", (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
  }

  /**
   * Queue `operations` as one action, which is saved and undone as a whole. Return the action's id.
   * @param {string} url
   * @param {Operation[]} operations
   */
  enqueue(url, operations) {
    const action = generateId();
    this.#lastTimestamp = Math.max(Date.now(), this.#lastTimestamp + 1);
    const key = `${this.#keyPrefix}${this.#lastTimestamp}:${action}`;
    const identified = operations.map((operation) => ({ ...operation, id: generateId() }));
    this.addEntries([{ key, url, action, operations: identified }]);
    return action;
  }

  /** @param {OutboxEntry[]} entries */
  addEntries(entries) {
    for (const entry of entries) {
      try {
        this.#storage.setItem(entry.key, JSON.stringify(entry));
      } catch {
        this.#volatileEntries.set(entry.key, entry);
      }
    }
    this.flush();
    this.notify();
  }

  /** Send the pending actions. A URL that fails is skipped until the next call, so that it delays no other. */
  async flush() {
    if (this.#isSending) return;
    this.#isSending = true;
    const failedUrls = new Set();
    for (;;) {
      const batch = selectBatch(this.listPending().filter((entry) => !failedUrls.has(entry.url)));
      if (!batch.length) break;
      try {
        await this.#deliver(batch);
      } catch (error) {
        failedUrls.add(batch[0].url);
        this.#errors.set(batch[0].url, /** @type {Error} */ (error).message);
        this.notify();
      }
    }
    this.#isSending = false;
  }

  /** Send the first batch without waiting for the reply, as the tab closes. */
  sendOnUnload() {
    const batch = selectBatch(this.listPending());
    if (batch.length) postBatch(batch).catch(() => {});
  }

  /** @param {OutboxChange} detail */
  notify(detail = {}) {
    this.dispatchEvent(new CustomEvent("change", { detail }));
  }

  /** @param {OutboxEntry[]} batch */
  async #deliver(batch) {
    try {
      this.#dequeue(batch, { reply: await postBatch(batch) });
    } catch (error) {
      if (!(error instanceof RequestError && REJECTION_STATUSES.includes(error.status))) throw error;
      if (batch.length === 1) this.#dequeue(batch, { rejection: error.message });
      else for (const entry of batch) await this.#deliver([entry]); // drop only the actions that are invalid
    }
  }

  /**
   * @param {OutboxEntry[]} batch
   * @param {OutboxChange} outcome
   */
  #dequeue(batch, outcome) {
    const keys = batch.map((entry) => entry.key);
    for (const key of keys) {
      this.#storage.removeItem(key);
      this.#volatileEntries.delete(key);
    }
    this.#errors.delete(batch[0].url);
    this.notify({ url: batch[0].url, keys, ...outcome });
  }
}

/**
 * Return the oldest entries that share the URL of the first.
 * @param {OutboxEntry[]} entries
 */
function selectBatch(entries) {
  return entries.filter((entry) => entry.url === entries[0].url).slice(0, MAX_BATCH_SIZE);
}

/** @param {OutboxEntry[]} batch */
function postBatch(batch) {
  const body = new Blob([JSON.stringify(Object.fromEntries(batch.map((entry) => [entry.action, entry.operations])))]);
  const keepalive = body.size < MAX_KEEPALIVE_BYTES;
  return fetchJson(batch[0].url, { method: "POST", body, keepalive, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
}

/**
 * Return this tab's outbox for a workspace. The first call starts its retry timer.
 * @param {string} workspaceId
 */
export function getOutbox(workspaceId) {
  const existing = outboxes.get(workspaceId);
  if (existing) return existing;
  const outbox = new Outbox(workspaceId, localStorage);
  outboxes.set(workspaceId, outbox);
  setInterval(() => outbox.flush(), RETRY_INTERVAL_MS);
  addEventListener("storage", () => outbox.notify());
  addEventListener("pagehide", () => outbox.sendOnUnload());
  addEventListener("beforeunload", (event) => outbox.hasVolatileEntries && event.preventDefault());
  outbox.flush();
  return outbox;
}

/**
 * Return the text of an editor's save indicator.
 * @param {string} status
 * @param {string} error The reason for "offline".
 */
export function formatSaveStatus(status, error) {
  const offline = `Offline. ${error} Your work waits in this browser.`;
  return { loading: "Loading…", saved: "Saved", saving: "Saving…", offline }[status] ?? "";
}
