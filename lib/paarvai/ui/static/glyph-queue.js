// One review queue of the glyph grid: the server's latest reply, minus the glyphs labeled or skipped since.

/** @import { Outbox } from "./outbox.js" */
/** @import { Glyph, GlyphGroup, GridData, GridReply, HistoryVerb } from "./tamil-types.js" */
/** @import { Operation, OutboxChange } from "./types.js" */
/** @typedef {{groupName: string | null, actionId?: string, skippedKeys?: string[]}} HistoryEntry */

import { CoalescingLoader, postJson } from "./http.js";

/** Dispatches "change" when its groups or status change. It prefetches glyphs, so the grid never waits for a save. */
export class GlyphQueue extends EventTarget {
  /** @type {GridReply | null} */
  reply = null;
  /** What the latest undo or redo did, until the next action. */
  notice = "";
  /** @type {Set<string>} */
  skippedKeys = new Set();
  /** @type {Set<string>} Glyphs whose labels `reply` may not reflect yet. */
  #submittedKeys = new Set();
  /** @type {Record<HistoryVerb, HistoryEntry[]>} This queue's actions and skips, latest last. */
  #history = { undo: [], redo: [] };
  /** @type {Promise<unknown>} */
  #pendingHistoryStep = Promise.resolve();
  #outbox;
  #data;
  #getPageSize;
  #loader = new CoalescingLoader(
    () => this.#load(),
    () => this.#notify(),
  );

  /**
   * @param {Outbox} outbox
   * @param {Pick<GridData, "api_url" | "queue" | "group">} data
   * @param {() => number} getPageSize Returns how many glyphs fit on the screen.
   * @param {AbortSignal} [signal]
   */
  constructor(outbox, data, getPageSize, signal) {
    super();
    /** The group on the screen. */
    this.groupName = data.group;
    this.#outbox = outbox;
    this.#data = data;
    this.#getPageSize = getPageSize;
    outbox.subscribe((change) => this.#handleOutboxChange(change), signal);
  }

  get status() {
    return this.error ? "offline" : this.#outbox.getStatus(this.#data.api_url);
  }

  get error() {
    return this.#outbox.getError(this.#data.api_url) || (this.#loader.error?.message ?? "");
  }

  get isSettled() {
    return !this.#loader.isLoading && this.status === "saved";
  }

  /** @returns {GlyphGroup[]} The groups that are not empty. */
  listGroups() {
    const isOpen = (/** @type {Glyph} */ { key }) => !this.#submittedKeys.has(key) && !this.skippedKeys.has(key);
    const groups = (this.reply?.groups ?? []).map((group) => {
      const glyphs = group.glyphs?.filter(isOpen);
      return { ...group, glyphs, count: group.count - (group.glyphs?.length ?? 0) + (glyphs?.length ?? 0) };
    });
    return groups.filter((group) => group.count);
  }

  refresh() {
    return this.#loader.refresh();
  }

  /**
   * Save one operation for each of `glyphs`, as one action.
   * @param {Glyph[]} glyphs
   * @param {(glyph: Glyph) => Operation} createOperation
   */
  submit(glyphs, createOperation) {
    for (const { key } of glyphs) this.#submittedKeys.add(key);
    const operations = glyphs.map((glyph) => ({ item: glyph.item, ...createOperation(glyph) }));
    const { groupName } = this;
    this.#record({ groupName, actionId: this.#outbox.enqueue(`${this.#data.api_url}/labels`, operations) });
  }

  /** @param {Glyph[]} glyphs */
  skip(glyphs) {
    const skippedKeys = glyphs.map((glyph) => glyph.key);
    for (const key of skippedKeys) this.skippedKeys.add(key);
    this.#record({ groupName: this.groupName, skippedKeys });
  }

  /**
   * Undo or redo the latest skip or saved action, and return to its group.
   * @param {HistoryVerb} verb
   */
  stepHistory(verb) {
    this.#pendingHistoryStep = this.#pendingHistoryStep.then(() => this.#applyHistoryStep(verb));
    return this.#pendingHistoryStep;
  }

  /** @param {HistoryVerb} verb */
  async #applyHistoryStep(verb) {
    const status = await this.#outbox.waitUntilSettled(this.#data.api_url);
    const entry = this.#history[verb].at(-1);
    try {
      if (status !== "saved") throw new Error("Undo and redo wait for the server.");
      for (const key of entry?.skippedKeys ?? []) this.skippedKeys[verb === "undo" ? "delete" : "add"](key);
      this.notice = entry?.skippedKeys ? "" : (await postJson(`${this.#data.api_url}/history/${verb}`)).message;
    } catch (error) {
      this.notice = /** @type {Error} */ (error).message;
      return;
    }
    if (entry) {
      this.#history[verb] = this.#history[verb].filter((other) => other !== entry);
      this.#history[verb === "undo" ? "redo" : "undo"].push(entry);
    }
    const groupName = entry?.groupName ?? this.groupName;
    this.groupName = groupName;
    this.reply = null;
    await this.refresh();
    this.groupName = groupName;
  }

  /** @param {HistoryEntry} entry */
  #record(entry) {
    this.notice = "";
    this.#history.undo.push(entry);
    this.#history.redo = [];
    this.refresh();
  }

  /** @param {OutboxChange} change */
  #handleOutboxChange({ url, keys = [], rejection }) {
    if (rejection) {
      const isRejected = (/** @type {HistoryEntry} */ entry) => keys.some((key) => key.endsWith(`:${entry.actionId}`));
      this.#history.undo = this.#history.undo.filter((entry) => !isRejected(entry));
    }
    const isSaved = this.#outbox.getStatus(this.#data.api_url) === "saved";
    if (isSaved && (url || this.#submittedKeys.size)) this.refresh();
    this.#notify();
  }

  async #load() {
    const { api_url, queue } = this.#data;
    const isSaved = this.#outbox.getStatus(api_url) === "saved";
    const submittedKeys = [...this.#submittedKeys];
    const hidden = [...this.skippedKeys, ...(isSaved ? [] : submittedKeys)];
    this.reply = await postJson(`${api_url}/grid`, { queue, group: this.groupName, hidden, size: this.#getPageSize() });
    if (isSaved) for (const key of submittedKeys) this.#submittedKeys.delete(key);
  }

  #notify() {
    this.dispatchEvent(new Event("change"));
  }
}
