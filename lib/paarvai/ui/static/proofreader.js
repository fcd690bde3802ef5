// The proofreader: a list of lines to correct, the page that they are on, and the keys that move through them.

/** @import { HistoryVerb, Line, Outline, ProofreaderData } from "./tamil-types.js" */
/** @import { MountArguments, SetTriggerValue } from "./types.js" */
/** @typedef {{title: string, key: string, run: (row: LineRow) => void, needsPage?: boolean}} LineCommand */

import { createButton, queryElement, setText } from "./dom.js";
import { clamp } from "./geometry.js";
import { CoalescingLoader, fetchJson } from "./http.js";
import { getShortcutName } from "./key-names.js";
import { formatSaveStatus, getOutbox } from "./outbox.js";
import { BlockHeader } from "./proof-blocks.js";
import { mergeLines, moveLine, needsReview, removeLine, splitBlock, splitLine } from "./proof-edits.js";
import { LineList } from "./proof-lines.js";
import { PageOverview } from "./proof-overview.js";
import { LineRow } from "./proof-row.js";
import { createTamilKeyboard } from "./tamil-entry.js";

const [MIN_FONT_SIZE, MAX_FONT_SIZE] = [14, 22]; // CSS pixels
const ROW_PADDING = 90; // CSS pixels of a row's width that hold no text
const UNREADABLE = "\ufffd";
const RETRY_INTERVAL_MS = 2000;
/** @type {Record<string, HistoryVerb>} */
const HISTORY_KEYS = { "Ctrl+Z": "undo", "Ctrl+Shift+Z": "redo" };

class Proofreader {
  /** @type {LineRow | undefined} */
  #currentRow;
  /** @type {((line: Line) => boolean) | null} Selects the line to focus, once the lines are loaded. */
  #focusTarget = needsReview;
  /** @type {SetTriggerValue} */
  #setTriggerValue = () => {};
  /** @type {Map<string, BlockHeader>} By block id. */
  #headers = new Map();
  #lifetime = new AbortController();
  #stateLoader = new CoalescingLoader(() => this.#fetchPageState());
  #textMeasurer = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  #root;
  #container;
  #overview;
  /** @type {LineCommand[]} */
  #commands = [
    {
      title: "Split",
      key: "Ctrl+Enter",
      needsPage: true,
      run: (row) => this.list.edit(row, (lines, index) => splitLine(lines, index, row.caret, row.caretPosition)),
    },
    { title: "Merge with next", key: "Ctrl+M", needsPage: true, run: (row) => this.list.edit(row, mergeLines) },
    { title: "Up", key: "Alt+ArrowUp", needsPage: true, run: (row) => this.#moveLine(row, -1) },
    { title: "Down", key: "Alt+ArrowDown", needsPage: true, run: (row) => this.#moveLine(row, 1) },
    { title: "New block", key: "Ctrl+B", needsPage: true, run: (row) => this.list.edit(row, splitBlock) },
    { title: "Delete", key: "Ctrl+D", run: (row) => this.#removeLine(row) },
    { title: "Confirm", key: "Enter", run: (row) => this.#confirmLine(row) },
  ];

  /**
   * @param {HTMLElement} root
   * @param {ProofreaderData} data
   */
  constructor(root, data) {
    const { signal } = this.#lifetime;
    const outbox = getOutbox(data.workspace);
    this.#root = root;
    this.#container = queryElement(root, ".lines");
    this.list = new LineList(outbox, data, (line) => this.#createRow(line), signal);
    this.#overview = new PageOverview(
      queryElement(root, "svg", SVGSVGElement),
      (lineId) => this.list.rows.find((row) => row.line.id === lineId)?.input.focus(),
      (box) => this.#addLine(box),
    );
    queryElement(root, ".keyboard").append(createTamilKeyboard());
    queryElement(root, ".history").append(
      createButton({ title: "Ctrl+Z", onclick: () => this.#stepHistory("undo") }, "Undo"),
      createButton({ title: "Ctrl+Shift+Z", onclick: () => this.#stepHistory("redo") }, "Redo"),
    );
    this.list.addEventListener("change", () => this.#render());
    outbox.subscribe(({ url }) => url && url === this.#page?.labels_url && this.#stateLoader.refresh(), signal);
    this.#container.addEventListener("edited", () => this.#renderStatus());
    this.#container.addEventListener("keydown", (event) => this.#handleListKey(event));
    addEventListener("keydown", (event) => this.#handlePageKey(event), { signal });
    addEventListener("pagehide", () => this.#saveOnUnload(), { signal });
    addEventListener("focus", () => this.#page && this.list.reload(), { signal }); // another tab may have typed
    const retryTimer = setInterval(() => this.list.loadError?.status === 0 && this.list.reload(), RETRY_INTERVAL_MS);
    signal.addEventListener("abort", () => clearInterval(retryTimer));
    new ResizeObserver(() => this.#render()).observe(this.#container);
  }

  get #page() {
    return this.list.data.page;
  }

  /**
   * Apply the data of a page run.
   * @param {ProofreaderData} data
   * @param {SetTriggerValue} setTriggerValue
   */
  update(data, setTriggerValue) {
    const previous = this.list.data;
    this.#setTriggerValue = setTriggerValue;
    this.#root.style.setProperty("--height", data.height);
    if (data.lines_url !== previous.lines_url) {
      this.#focusTarget = needsReview;
      this.list.open(data);
      return;
    }
    this.list.data = data;
    if (data.refresh_key !== previous.refresh_key || !this.list.rows.length) this.list.reload();
  }

  close() {
    this.list.flush();
    if (!this.#root.isConnected) this.#lifetime.abort();
  }

  // User actions

  /** @param {LineRow} row */
  #confirmLine(row) {
    this.list.confirm(row);
    const { rows } = this.list;
    const following = rows.slice(rows.indexOf(row) + 1).find(({ line }) => !line.block.is_excluded);
    const next = following ?? rows.find(({ line }) => needsReview(line));
    if (next) focusRowStart(next);
    else if (this.#page) this.#turnPage(1);
    else {
      this.#focusTarget = needsReview;
      this.list.open(this.list.data);
    }
  }

  /** @param {LineRow} row */
  #removeLine(row) {
    const next = this.#getNeighbor(row, 1) ?? this.#getNeighbor(row, -1);
    this.list.edit(row, removeLine);
    next?.input.focus();
  }

  /**
   * @param {LineRow} row
   * @param {-1 | 1} offset
   */
  #moveLine(row, offset) {
    this.list.edit(row, (lines, index) => moveLine(lines, index, offset));
  }

  /** @param {Outline} box */
  async #addLine(box) {
    if (!this.#page) return;
    const id = await this.list.addLine(this.#page, box);
    this.#focusTarget = (line) => line.id === id;
  }

  /**
   * Undo or redo, and show the user what changed: on this page, or by opening another.
   * @param {HistoryVerb} verb
   */
  async #stepHistory(verb) {
    const before = new Set(this.list.lines.map(serializeContent));
    const itemIds = await this.list.stepHistory(verb);
    const page = this.#page;
    this.list.rows.find(({ line }) => !before.has(serializeContent(line)))?.input.focus();
    if (page && itemIds.length) this.#setTriggerValue("opened", itemIds.includes(page.id) ? page.id : itemIds[0]);
  }

  /** @param {-1 | 1} offset */
  #turnPage(offset) {
    if (this.#page) this.#setTriggerValue("turned", { page: this.#page.id, offset });
  }

  /**
   * Select the next or previous uncertain letter. Return false if there is none, so that Tab can leave the list.
   * @param {LineRow} start
   * @param {-1 | 1} direction
   */
  #selectUncertainLetter(start, direction) {
    const selected = start.getSelectedLetter();
    for (let row = /** @type {LineRow | undefined} */ (start); row; row = this.#getNeighbor(row, direction)) {
      const letters = row
        .listUncertainLetters()
        .filter((letter) => row !== start || (letter !== selected && letter.start >= start.caret === direction > 0));
      const letter = letters.at(direction > 0 ? 0 : -1);
      if (letter) {
        row.selectLetter(letter);
        return true;
      }
    }
    return false;
  }

  #saveOnUnload() {
    this.list.flush();
    getOutbox(this.list.data.workspace).sendOnUnload();
  }

  // Keys

  /** @param {KeyboardEvent} event */
  #handleListKey(event) {
    event.stopPropagation(); // single letters are Streamlit's shortcuts
    if (event.isComposing) return;
    const key = getShortcutName(event);
    const row = this.list.rows.find(({ input }) => input === event.target);
    const command = this.#listCommands().find((candidate) => candidate.key === key);
    const direction = key === "ArrowUp" || key === "PageUp" || event.shiftKey ? -1 : 1;
    if (HISTORY_KEYS[key]) this.#stepHistory(HISTORY_KEYS[key]);
    else if (key === "PageUp" || key === "PageDown") this.#turnPage(direction);
    else if (key === "Enter" && this.list.isLoaded && !this.list.rows.length) this.#turnPage(1);
    else if (!row) return;
    else if (command) command.run(row);
    else if ((key === "ArrowUp" || key === "ArrowDown") && !event.shiftKey) {
      if (!row.cycleAlternatives(direction)) this.#getNeighbor(row, direction)?.input.focus();
    } else if (key !== "Tab" || !this.#selectUncertainLetter(row, direction)) return;
    event.preventDefault();
  }

  /**
   * Undo also works while the focus is on one of Streamlit's buttons, as it is after Replace all.
   * @param {KeyboardEvent} event
   */
  #handlePageKey(event) {
    const verb = HISTORY_KEYS[getShortcutName(event)];
    const [target] = event.composedPath();
    if (!verb || target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) return;
    event.preventDefault();
    this.#stepHistory(verb);
  }

  #listCommands() {
    return this.#commands.filter((command) => this.#page || !command.needsPage);
  }

  /**
   * @param {LineRow} row
   * @param {-1 | 1} offset
   * @returns {LineRow | undefined}
   */
  #getNeighbor(row, offset) {
    return this.list.rows[this.list.rows.indexOf(row) + offset];
  }

  // Rendering

  /** @param {Line} line */
  #createRow(line) {
    const row = new LineRow(line, () => this.list.save(row));
    for (const { title, key, run } of this.#listCommands()) {
      // The second click of a double click would act on the next line, whose button takes this one's position.
      const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && run(row);
      const className = key === "Enter" ? "primary" : "";
      row.toolbar.append(createButton({ title: key.replace("Arrow", ""), tabIndex: -1, className, onclick }, title));
    }
    row.input.addEventListener("focus", () => {
      this.#currentRow?.element.classList.remove("current");
      this.#currentRow = row;
      row.element.classList.add("current");
      row.element.scrollIntoView({ block: "nearest" });
      this.#renderOverview();
    });
    return row;
  }

  /** Return the rows' elements, with a header before each block if they are those of one page. */
  #listElements() {
    const { rows, data } = this.list;
    if (!data.page) return rows.map((row) => row.element);
    const firstRows = rows.filter((row, index) => row.line.block.id !== rows[index - 1]?.line.block.id);
    const previousHeaders = this.#headers;
    this.#headers = new Map();
    return rows.flatMap((row) => {
      if (!firstRows.includes(row)) return [row.element];
      const { block } = row.line;
      const header = previousHeaders.get(block.id) ?? this.#createHeader(block.id);
      this.#headers.set(block.id, header);
      header.render(block, firstRows.indexOf(row), firstRows.length);
      return [header.element, row.element];
    });
  }

  /** @param {string} blockId */
  #createHeader(blockId) {
    return new BlockHeader(this.list.data.block_titles, (computeEdit) => {
      const row = this.list.rows.find(({ line }) => line.block.id === blockId);
      if (!row) return;
      this.list.edit(row, computeEdit);
      row.input.focus();
    });
  }

  #render() {
    const { rows, isLoaded, data, loadError } = this.list;
    const container = this.#container;
    const elements = this.#listElements();
    if (
      elements.length !== container.children.length ||
      elements.some((element, index) => element !== container.children[index])
    ) {
      const hadFocus = container.matches(":focus-within");
      container.replaceChildren(...elements);
      // With no line to hold the caret, the container receives the keys.
      if (hadFocus) (this.#getCurrentRow()?.input ?? container).focus();
    }
    if ((isLoaded || loadError) && !rows.length && document.activeElement === document.body) container.focus();
    const emptyText = data.page
      ? "No text was found on this page. Drag around a line on its picture to add one."
      : "No line is waiting.";
    if (loadError) container.dataset.empty = `The lines cannot be shown: ${loadError.message}`;
    else container.dataset.empty = isLoaded && !data.unread_count ? emptyText : "Reading…";
    const isTarget = this.#focusTarget;
    if (isTarget && isLoaded && rows.length && !this.list.isReloading) {
      this.#focusTarget = null;
      if (!document.activeElement?.matches("input, textarea"))
        focusRowStart(rows.find(({ line }) => isTarget(line)) ?? rows[0]);
    }
    this.#fitFontSize();
    this.#renderOverview();
    this.#renderStatus();
  }

  #getCurrentRow() {
    return this.list.rows.find((row) => row === this.#currentRow) ?? this.list.rows.at(0);
  }

  /** Use one font size for all rows, at which the longest fits. */
  #fitFontSize() {
    this.#textMeasurer.font = `${MAX_FONT_SIZE}px ${getComputedStyle(this.#root).fontFamily}`;
    const maxWidth = Math.max(1, ...this.list.lines.map((line) => this.#textMeasurer.measureText(line.text).width));
    const size = Math.floor((MAX_FONT_SIZE * (this.#container.clientWidth - ROW_PADDING)) / maxWidth);
    this.#root.style.setProperty("--text-size", `${clamp(size, MIN_FONT_SIZE, MAX_FONT_SIZE)}px`);
  }

  #renderOverview() {
    const currentLine = this.#getCurrentRow()?.line;
    const page = this.#page ?? currentLine?.page;
    const lines = this.list.lines.filter((line) => line.page.id === page?.id);
    this.#overview.render(page, lines, currentLine, Boolean(this.#page));
  }

  #renderStatus() {
    const { isSaving, saveError, loadError, notice } = this.list;
    const error = saveError || (loadError?.status === 0 ? loadError.message : "");
    const status = error ? "offline" : isSaving ? "saving" : "saved";
    const indicator = queryElement(this.#root, ".status");
    indicator.dataset.status = status;
    setText(indicator, formatSaveStatus(status, error));
    setText(queryElement(this.#root, ".notice"), notice);
    const lines = this.list.lines.filter((line) => !line.block.is_excluded);
    const confirmedCount = lines.filter((line) => line.state === "line").length;
    const unreadableCount = lines.filter((line) => line.text.includes(UNREADABLE)).length;
    const unreadable = unreadableCount ? ` · ${unreadableCount} with unreadable words (${UNREADABLE})` : "";
    setText(queryElement(this.#root, ".count"), `${confirmedCount} of ${lines.length} confirmed${unreadable}`);
  }

  /** Tell the filmstrip the page's state, which only the server computes. */
  async #fetchPageState() {
    const page = this.#page;
    if (!page) return;
    const state = await fetchJson(`${page.labels_url}/state`);
    dispatchEvent(new CustomEvent("paarvai-state", { detail: { item: page.id, state } }));
  }
}

/** @param {LineRow} row */
function focusRowStart(row) {
  row.input.focus();
  row.input.setSelectionRange(0, 0);
}

/** @param {Line} line */
function serializeContent({ id, state, text }) {
  return JSON.stringify([id, state, text]);
}

/** @param {MountArguments<ProofreaderData>} component */
export function mount({ parentElement, data, setTriggerValue }) {
  /** @type {HTMLElement & {proofreader?: Proofreader}} */
  const root = queryElement(parentElement, ".proofreader");
  root.proofreader ??= new Proofreader(root, data);
  root.proofreader.update(data, setTriggerValue);
  return () => root.proofreader?.close();
}
