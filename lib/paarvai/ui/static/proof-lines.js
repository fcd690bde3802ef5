// The proofreader's lines and their synchronization. An edit shows at once, and is saved through the outbox.

/** @import { Outbox } from "./outbox.js" */
/** @import { LineRow } from "./proof-row.js" */
/** @import { HistoryStep, HistoryVerb, Line, LineEdit, LinesReply, Outline, Page, ProofreaderData } from "./tamil-types.js" */
/** @import { Operation } from "./types.js" */

import { CoalescingLoader, fetchJson, postJson } from "./http.js";
import { generateId } from "./ids.js";
import { createMarkOperation } from "./label-state.js";
import { createLayoutOperation, createLineOperation, needsReview } from "./proof-edits.js";
import { orientOutline, roundOutline } from "./proof-geometry.js";

/** The lines of one page, or of the review queue. Dispatches "change" when its rows or its status change. */
export class LineList extends EventTarget {
  /** @type {LineRow[]} */
  rows = [];
  isLoaded = false;
  /** What the latest undo or redo did, until the next edit. */
  notice = "";
  #isArranged = false;
  #needsReload = false;
  /** Counts local changes, so that a reply that was requested before one never overwrites it. */
  #changeCount = 0;
  /** @type {Promise<unknown>} */
  #pendingHistoryStep = Promise.resolve();
  #outbox;
  #createRow;
  #loader = new CoalescingLoader(
    () => this.#load(),
    () => this.#synchronize(),
  );

  /**
   * @param {Outbox} outbox
   * @param {ProofreaderData} data
   * @param {(line: Line) => LineRow} createRow
   * @param {AbortSignal} [signal]
   */
  constructor(outbox, data, createRow, signal) {
    super();
    this.data = data;
    this.#outbox = outbox;
    this.#createRow = createRow;
    outbox.subscribe(({ url, rejection }) => {
      if (rejection && url?.startsWith(this.data.labels_url_prefix)) this.#needsReload = true;
      this.#synchronize();
    }, signal);
  }

  get lines() {
    return this.rows.map((row) => row.line);
  }

  get isSaving() {
    return this.#outbox.getStatus(this.data.labels_url_prefix) !== "saved" || this.rows.some((row) => row.isUnsaved);
  }

  get isReloading() {
    return this.#needsReload || this.#loader.isLoading;
  }

  get saveError() {
    return this.#outbox.getError(this.data.labels_url_prefix);
  }

  get loadError() {
    return this.#loader.error;
  }

  /**
   * Show the lines at `data.lines_url` in place of the current ones.
   * @param {ProofreaderData} data
   */
  open(data) {
    this.flush();
    this.data = data;
    this.isLoaded = false;
    this.#loader.error = null;
    this.#changeCount++;
    this.#setLines([]);
    return this.reload();
  }

  /** Fetch the lines, now or once every edit is saved. */
  reload() {
    return this.#loader.refresh();
  }

  flush() {
    for (const row of this.rows) row.flush();
  }

  /** @param {LineRow} row */
  save(row) {
    this.#submit(row.line.page, [createLineOperation(row.line)]);
  }

  /** @param {LineRow} row */
  confirm(row) {
    row.cancelSave();
    row.setLine({ ...row.line, state: "line" });
    const { line } = row;
    const marks = line.is_random ? [createMarkOperation(`offered:${line.id}`, true)] : [];
    this.#submit(line.page, [createLineOperation(line), ...marks]);
  }

  /**
   * Apply a function of proof-edits.js at `row`.
   * @param {LineRow} row
   * @param {(lines: Line[], index: number) => LineEdit | null} computeEdit
   */
  edit(row, computeEdit) {
    this.flush();
    const index = this.rows.indexOf(row);
    const { lines } = this;
    const edit = index < 0 ? null : computeEdit(lines, index);
    if (!edit) return;
    const { operations } = edit;
    const isLayoutEdit = edit.lines.length === lines.length;
    const isSplitOrMerge = !isLayoutEdit && edit.lines.some((line) => !lines.includes(line));
    // A stored layout identifies lines by their centers, which a split or a merge moves.
    if (isSplitOrMerge && this.#isArranged) operations.push(createLayoutOperation(edit.lines));
    this.#isArranged ||= isLayoutEdit;
    this.#needsReload ||= Boolean(this.data.page); // for the letters of new lines, and the order of a table's cells
    this.#setLines(edit.lines);
    this.#submit(row.line.page, operations);
  }

  /**
   * Recognize the text in `box`, save it as a draft, and return its id. The server decides its position.
   * @param {Page} page
   * @param {Outline} box
   */
  async addLine(page, box) {
    const outline = roundOutline(orientOutline(box, this.rows[0]?.line.outline));
    const text = await fetchJson(`${page.crop_url}/${this.data.method}?points=${outline.flat()}`).catch(() => "");
    const id = generateId();
    this.#needsReload = true;
    this.#submit(page, [createLineOperation({ id, state: "draft", text, outline })], false);
    return id;
  }

  /**
   * Undo or redo the user's latest action in the whole book, and resolve with the ids of the pages that changed.
   * @param {HistoryVerb} verb
   * @returns {Promise<string[]>}
   */
  stepHistory(verb) {
    const step = this.#pendingHistoryStep.then(() => this.#requestHistoryStep(verb));
    this.#pendingHistoryStep = step;
    return step;
  }

  /** @param {HistoryVerb} verb */
  async #requestHistoryStep(verb) {
    this.flush();
    /** @type {HistoryStep} */
    let step = { item_ids: [], message: "Undo and redo wait for the server." };
    if ((await this.#outbox.waitUntilSettled(this.data.labels_url_prefix)) === "saved") {
      step = await postJson(`${this.data.history_url}/${verb}`).catch(({ message }) => ({ item_ids: [], message }));
    }
    this.notice = step.message;
    if (step.item_ids.length) await this.reload();
    this.#notify();
    return step.item_ids;
  }

  async #load() {
    const changeCount = this.#changeCount;
    this.#needsReload = this.isSaving;
    if (this.#needsReload) return;
    /** @type {LinesReply} */
    const reply = await fetchJson(this.data.lines_url);
    this.#needsReload = changeCount !== this.#changeCount || this.isSaving;
    if (this.#needsReload || this.#loader.isStale) return;
    this.isLoaded = true;
    this.#isArranged = reply.is_arranged;
    this.#setLines(reply.lines);
  }

  #synchronize() {
    if (this.#needsReload && !this.isSaving && !this.#loader.isLoading) this.reload();
    this.#notify();
  }

  /**
   * @param {Page} page
   * @param {Operation[]} operations
   */
  #submit(page, operations, isDone = this.#isPageDone(page)) {
    this.#changeCount++;
    this.notice = "";
    this.#outbox.enqueue(page.labels_url, [...operations, createMarkOperation("done", isDone)]);
  }

  /** @param {Page} page */
  #isPageDone(page) {
    return !page.unlisted_line_count && !this.lines.some((line) => line.page.id === page.id && needsReview(line));
  }

  /**
   * Rows are reused by id, so that they keep their focus and selection.
   * @param {Line[]} lines
   */
  #setLines(lines) {
    const rowsByKey = new Map(this.rows.map((row) => [row.line.page.id + row.line.id, row]));
    this.rows = lines.map((line) => {
      const row = rowsByKey.get(line.page.id + line.id);
      row?.setLine(line);
      return row ?? this.#createRow(line);
    });
    this.#notify();
  }

  #notify() {
    this.dispatchEvent(new Event("change"));
  }
}
