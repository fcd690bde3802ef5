// An item's labels in the browser: the state that the server confirmed, plus the actions that it has not.

/** @import { Outbox } from "./outbox.js" */
/** @import { LabelChanges, Operation, OutboxChange, OutboxEntry, Shape } from "./types.js" */

import { CoalescingLoader, fetchJson } from "./http.js";
import { applyOperations, mergeChanges, UNLOADED_STATE } from "./label-state.js";

const POLL_INTERVAL_MS = 1500; // picks up other users' edits, and detects a stopped server

/** Dispatches "change" when its labels or status change, and "saved" when the server has a new revision. */
export class LabelLog extends EventTarget {
  state = UNLOADED_STATE;
  /** @type {Shape[]} In painting order, with unconfirmed actions applied. */
  shapes = [];
  /** @type {Record<string, unknown>} */
  marks = {};
  /** @type {Map<string, OutboxEntry>} Actions that `state` may not reflect yet, by key. */
  #unconfirmed = new Map();
  #notifiedState = UNLOADED_STATE;
  #loader = new CoalescingLoader(
    () => this.#fetchChanges(),
    () => this.#update(),
  );

  /**
   * @param {Outbox} outbox
   * @param {string} url
   * @param {AbortSignal} signal Stops polling.
   */
  constructor(outbox, url, signal) {
    super();
    this.outbox = outbox;
    this.url = url;
    outbox.subscribe((change) => this.#handleOutboxChange(change), signal);
    this.#loader.poll(POLL_INTERVAL_MS, signal);
    this.refresh();
  }

  get isLoaded() {
    return this.state.revision >= 0;
  }

  /** Why the server cannot be used, or "". */
  get error() {
    return this.outbox.getError(this.url) || (this.#loader.error?.message ?? "");
  }

  /** @returns {"loading" | "saved" | "saving" | "offline" | ""} */
  get status() {
    if (this.error) return "offline";
    if (this.#unconfirmed.size) return "saving";
    return this.isLoaded ? "saved" : "loading";
  }

  /** @param {Operation[]} operations One action. */
  submit(operations) {
    this.outbox.enqueue(this.url, operations);
  }

  refresh() {
    return this.#loader.refresh();
  }

  async #fetchChanges() {
    const deliveredKeys = this.#listDeliveredKeys();
    const { revision } = this.state;
    /** @type {LabelChanges | null} */
    const changes = await fetchJson(`${this.url}?revision=${revision}`);
    if (changes) {
      const wasLogReplaced = changes.revision < revision; // as by restoring a backup
      this.state = mergeChanges(wasLogReplaced ? UNLOADED_STATE : this.state, changes) ?? this.state;
    }
    for (const key of deliveredKeys) this.#unconfirmed.delete(key);
  }

  /** @param {OutboxChange} change */
  #handleOutboxChange({ url, keys = [], reply, rejection }) {
    if (url === this.url) {
      const state = rejection ? this.state : mergeChanges(this.state, /** @type {LabelChanges} */ (reply));
      if (state) {
        this.state = state;
        for (const key of keys) this.#unconfirmed.delete(key);
      }
      this.#loader.error = null;
    }
    // An action that another tab delivered, or whose reply could not be merged, stays applied until it is fetched.
    if (this.#listDeliveredKeys().length) this.refresh();
    this.#update();
  }

  #listDeliveredKeys() {
    const pendingKeys = new Set(this.outbox.listPending(this.url).map((entry) => entry.key));
    return [...this.#unconfirmed.keys()].filter((key) => !pendingKeys.has(key));
  }

  #update() {
    for (const entry of this.outbox.listPending(this.url)) this.#unconfirmed.set(entry.key, entry);
    const operations = [...this.#unconfirmed.values()].flatMap((entry) => entry.operations);
    Object.assign(this, applyOperations(this.state, operations));
    const hasNewRevision = this.state !== this.#notifiedState;
    this.#notifiedState = this.state;
    this.dispatchEvent(new Event("change"));
    if (hasNewRevision) this.dispatchEvent(new Event("saved"));
  }
}

/** The interface of LabelLog for a drawing that is not a label and stays in this tab. */
export class InMemoryLog extends EventTarget {
  state = UNLOADED_STATE;
  /** @type {Shape[]} */
  shapes = [];
  /** @type {Record<string, unknown>} */
  marks = {};
  isLoaded = true;
  error = "";
  status = "";

  /** @param {Operation[]} operations */
  submit(operations) {
    Object.assign(this, applyOperations(this, operations));
    this.dispatchEvent(new Event("change"));
    this.dispatchEvent(new Event("saved"));
  }

  async refresh() {}
}
