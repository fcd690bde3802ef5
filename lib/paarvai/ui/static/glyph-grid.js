// A screenful of similar glyphs: the user deselects the outliers, and labels the rest with one key.

/** @import { Glyph, GlyphGroup, GridData, HistoryVerb } from "./tamil-types.js" */
/** @import { Operation, SetTriggerValue } from "./types.js" */

import { createButton, createElement, queryElement, setText } from "./dom.js";
import { createActionButton, LabelPicker } from "./glyph-label-picker.js";
import { GlyphQueue } from "./glyph-queue.js";
import { createMarkOperation, createPutOperation } from "./label-state.js";
import { formatSaveStatus, getOutbox } from "./outbox.js";
import { formatLabel } from "./tamil-latin.js";

const [TILE_WIDTH, TILE_HEIGHT, GRID_PADDING] = [69, 55, 9]; // CSS pixels, with the gap between tiles
const MIN_PAGE_SIZE = 12;
const POLL_INTERVAL_MS = 2000;
/** @type {Record<string, string>} */
const EMPTY_MESSAGES = {
  unlabelled: "Every glyph has a label. Train and score is the next step.",
  disagree: "The HMM and the SVM agree on every glyph that is left.",
  mistaken: "No label looks mistaken.",
  labelled: "Nothing is labelled yet.",
  confused: "The latest training confused none of the labelled glyphs, or there has been none.",
};

export class GlyphGrid {
  /** @type {GlyphGroup | null} */
  #group = null;
  /** @type {Glyph[]} The glyphs on the screen. They change only when the user acts. */
  #glyphs = [];
  /** @type {Set<Glyph>} */
  #selection = new Set();
  /** Whether `#glyphs` are those that the user deselected from a screenful. */
  #showsOutliers = false;
  #queueLifetime = new AbortController();
  #renderedGroups = "";
  /** @type {SetTriggerValue} */
  #setTriggerValue = () => {};
  #keepButton = createActionButton("Keep", "Alt K", () => this.#keepLabels());
  #root;
  #tileArea;
  #data;
  #picker;
  #queue;

  /**
   * @param {HTMLElement} root
   * @param {GridData} data
   */
  constructor(root, data) {
    this.#root = root;
    this.#tileArea = queryElement(root, ".glyphs");
    this.#data = data;
    const shortcuts = {
      Delete: () => this.#assignLabel(""),
      ArrowRight: () => this.#skip(),
      "Alt+K": () => this.#keepLabels(),
      "Ctrl+A": () => this.#toggleAll(),
      "Ctrl+Z": () => this.#stepHistory("undo"),
      "Ctrl+Shift+Z": () => this.#stepHistory("redo"),
    };
    const pickerRoot = queryElement(root, ".label-picker");
    this.#picker = new LabelPicker(pickerRoot, data, (label) => this.#assignLabel(label), shortcuts);
    this.#picker.actionBar.append(
      createActionButton("Noise", "Del", shortcuts.Delete),
      createActionButton("Skip", "→", shortcuts.ArrowRight),
      createActionButton("All or none", "Ctrl A", shortcuts["Ctrl+A"], { isRepeatable: true }),
      this.#keepButton,
    );
    queryElement(root, ".history").append(
      createActionButton("Undo", "Ctrl Z", shortcuts["Ctrl+Z"], { isRepeatable: true }),
      createActionButton("Redo", "", shortcuts["Ctrl+Shift+Z"], { isRepeatable: true }),
    );
    this.#attachMouseListeners();
    this.#queue = this.#openQueue();
  }

  /**
   * Apply the data of a page run.
   * @param {GridData} data
   * @param {SetTriggerValue} setTriggerValue
   */
  update(data, setTriggerValue) {
    const isSameQueue = serializeQueue(data) === serializeQueue(this.#data);
    this.#data = this.#picker.data = data;
    this.#setTriggerValue = setTriggerValue;
    if (!isSameQueue) this.#queue = this.#openQueue();
    this.#queue.refresh();
  }

  close() {
    this.#queueLifetime.abort();
  }

  #openQueue() {
    this.close();
    this.#queueLifetime = new AbortController();
    const { signal } = this.#queueLifetime;
    const queue = new GlyphQueue(getOutbox(this.#data.workspace), this.#data, () => this.#getPageSize(), signal);
    queue.addEventListener("change", () => this.#render(), { signal });
    const isIncomplete = () => !queue.reply || queue.reply.pending_item_count || queue.error;
    const timer = setInterval(() => isIncomplete() && queue.refresh(), POLL_INTERVAL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    this.#showGlyphs(null, []);
    return queue;
  }

  // User actions

  /** @param {string} label "" is noise. */
  #assignLabel(label) {
    if (label === this.#group?.label) return this.#keepLabels();
    this.#submit(({ id, points, prediction }) => {
      const shape = {
        kind: "box",
        label: label ? "glyph" : "noise",
        points,
        radius: 0,
        text: label,
        id,
        beneath: false,
      };
      return createPutOperation(shape, label === prediction ? this.#data.model : undefined);
    });
  }

  /** Mark the selection's labels as verified, so that they are not queued again. */
  #keepLabels() {
    const label = this.#group?.label ?? null;
    if (label === null || !this.#selection.size) return;
    if (this.#data.queue === "labelled") this.#skip();
    else this.#submit(({ id }) => createMarkOperation(`kept ${id}`, label));
  }

  /** @param {(glyph: Glyph) => Operation} createOperation */
  #submit(createOperation) {
    const glyphs = this.#glyphs.filter((glyph) => this.#selection.has(glyph));
    if (!glyphs.length) return;
    this.#queue.submit(glyphs, createOperation);
    this.#removeGlyphs(glyphs);
  }

  #skip() {
    const skipsAll = !this.#showsOutliers || !this.#selection.size;
    const glyphs = this.#glyphs.filter((glyph) => skipsAll || this.#selection.has(glyph));
    if (!glyphs.length) return;
    this.#queue.skip(glyphs);
    this.#removeGlyphs(glyphs);
  }

  /** @param {HistoryVerb} verb */
  async #stepHistory(verb) {
    await this.#queue.stepHistory(verb);
    this.#openGroup(this.#queue.groupName);
  }

  #toggleAll() {
    this.#selection = new Set(this.#selection.size < this.#glyphs.length ? this.#glyphs : []);
    this.#renderSelection();
  }

  /** @param {string | null} name */
  #openGroup(name) {
    this.#queue.groupName = name;
    this.#showGlyphs(null, []);
    this.#render();
  }

  /** @param {Glyph[]} glyphs */
  #removeGlyphs(glyphs) {
    const remaining = this.#glyphs.filter((glyph) => !glyphs.includes(glyph));
    this.#showGlyphs(this.#group, remaining, true);
    this.#render();
  }

  #attachMouseListeners() {
    const area = this.#tileArea;
    /** @type {"add" | "delete" | null} What a drag does to the tiles that it crosses. */
    let dragAction = null;
    const findTileIndex = (/** @type {Event} */ { target }) =>
      [...area.children].findIndex((tile) => tile.matches(".glyph") && tile.contains(/** @type {Node} */ (target)));
    const applyDrag = (/** @type {Glyph[]} */ glyphs) => {
      for (const glyph of glyphs) if (dragAction) this.#selection[dragAction](glyph);
      this.#renderSelection();
    };
    area.onmousedown = (event) => {
      const index = findTileIndex(event);
      if (index < 0 || event.button) return;
      event.preventDefault();
      this.#picker.focus();
      dragAction = this.#selection.has(this.#glyphs[index]) ? "delete" : "add";
      applyDrag(this.#glyphs.slice(index, event.shiftKey ? undefined : index + 1));
    };
    area.onmouseover = (event) => {
      const index = dragAction && event.buttons === 1 ? findTileIndex(event) : -1;
      if (index >= 0) applyDrag([this.#glyphs[index]]);
    };
    area.onmouseup = area.onmouseleave = () => {
      dragAction = null;
    };
    area.ondblclick = (event) => {
      const glyph = this.#glyphs[findTileIndex(event)];
      if (glyph) this.#setTriggerValue("opened", glyph.key);
    };
  }

  // Rendering

  /** Return how many tiles fit without scrolling, so that no glyph is labeled unseen. */
  #getPageSize() {
    const { clientWidth, clientHeight } = this.#tileArea;
    const columnCount = Math.floor((clientWidth - GRID_PADDING) / TILE_WIDTH);
    return Math.max(MIN_PAGE_SIZE, columnCount * Math.floor((clientHeight - GRID_PADDING) / TILE_HEIGHT));
  }

  #render() {
    const queue = this.#queue;
    const groups = queue.listGroups();
    if (!this.#glyphs.length) {
      const group = groups.find(({ name }) => name === queue.groupName) ?? groups.at(0);
      queue.groupName = group?.name ?? queue.groupName;
      if (group?.glyphs?.length) this.#showGlyphs(group, group.glyphs.slice(0, this.#getPageSize()));
      else if (group && queue.isSettled) queue.refresh();
      else this.#renderEmptyMessage(!group && queue.isSettled);
    }
    this.#renderGroups(groups);
    this.#renderStatus();
    this.#tileArea.ariaBusy = String(!queue.isSettled || !queue.reply);
    if (queue.isSettled) this.#picker.refreshChart();
  }

  /** @param {GlyphGroup[]} groups */
  #renderGroups(groups) {
    const { groupName } = this.#queue;
    const state = JSON.stringify([groupName, groups.map(({ name, count }) => [name, count])]);
    if (state === this.#renderedGroups) return;
    this.#renderedGroups = state;
    const buttons = groups.map(({ name, label, proposal, count }) => {
      const title = (label === null || label === proposal ? "" : `${formatLabel(label)} → `) + formatLabel(proposal);
      const properties = { onclick: () => this.#openGroup(name), ariaCurrent: String(name === groupName) };
      return createButton(properties, createElement("span", {}, title), createElement("kbd", {}, count));
    });
    queryElement(this.#root, ".groups").replaceChildren(...buttons);
  }

  #renderStatus() {
    const { status, error, notice, reply } = this.#queue;
    const indicator = queryElement(this.#root, ".status");
    indicator.dataset.status = status;
    setText(indicator, formatSaveStatus(status, error));
    if (!reply) return;
    const { label_count, glyph_count, pending_item_count } = reply;
    const counts = pending_item_count
      ? `${label_count.toLocaleString()} labelled; finding the glyphs of ${pending_item_count} more`
      : `${label_count.toLocaleString()} of ${glyph_count.toLocaleString()} labelled`;
    const progress = queryElement(this.#root, "progress", HTMLProgressElement);
    progress.value = label_count / (glyph_count || 1);
    progress.hidden = pending_item_count > 0;
    setText(queryElement(this.#root, ".count"), notice ? `${counts}. ${notice}` : counts);
  }

  /** @param {boolean} isExhausted Whether the queue is known to be empty. */
  #renderEmptyMessage(isExhausted) {
    const { reply, skippedKeys } = this.#queue;
    const message = createElement("p");
    const showSkipped = () => {
      skippedKeys.clear();
      this.#queue.refresh();
    };
    if (!isExhausted || !reply || reply.pending_item_count) message.append("Finding the glyphs…");
    else if (skippedKeys.size) {
      message.append(`You skipped ${skippedKeys.size}. `, createActionButton("Show them again", "", showSkipped));
    } else if (reply.glyph_count) message.append(EMPTY_MESSAGES[this.#data.queue]);
    else message.append("No glyphs were found. Draw boxes on the page, or look at the Pipeline.");
    this.#tileArea.replaceChildren(message);
  }

  /**
   * @param {GlyphGroup | null} group
   * @param {Glyph[]} glyphs
   */
  #showGlyphs(group, glyphs, areOutliers = false) {
    this.#group = group;
    this.#glyphs = glyphs;
    this.#showsOutliers = areOutliers;
    this.#selection = new Set(areOutliers ? glyphs.slice(0, 1) : glyphs);
    const tiles = glyphs.map(({ key, hmm, svm, page_title, image_url }) => {
      const [hmmLabel, svmLabel] = [hmm, svm].map(formatLabel);
      const title = `${page_title}\nHMM: ${hmmLabel}, SVM: ${svmLabel}\nDouble-click to see it on its page`;
      const caption = this.#data.queue === "disagree" && createElement("small", {}, `${hmmLabel}·${svmLabel}`);
      const image = createElement("img", { src: image_url, alt: "" });
      return createElement("div", { id: key, className: "glyph", role: "checkbox", title }, image, caption);
    });
    this.#tileArea.replaceChildren(...tiles);
    this.#keepButton.hidden = !["mistaken", "confused"].includes(this.#data.queue);
    queryElement(this.#root, ".question").replaceChildren(...(group && glyphs.length ? this.#buildPrompt(group) : []));
    this.#renderSelection();
    if (glyphs.length) this.#picker.focus();
  }

  /** @param {GlyphGroup} group */
  #buildPrompt({ label, proposal }) {
    if (this.#showsOutliers) {
      return ["The odd ones. Name each, or click several that are alike. Skip a badly cut one, or double-click it."];
    }
    const emphasize = (/** @type {string} */ text) => createElement("b", {}, formatLabel(text));
    const instruction = "? Click the odd ones off; Shift-click drops all from there on.";
    if (label === null) return ["Are these ", emphasize(proposal), instruction];
    if (label === proposal) return ["Labelled ", emphasize(label), ". Choose any to rename."];
    return ["Labelled ", emphasize(label), ", but are they ", emphasize(proposal), instruction];
  }

  #renderSelection() {
    for (const [index, glyph] of this.#glyphs.entries()) {
      this.#tileArea.children[index].ariaChecked = String(this.#selection.has(glyph));
    }
    const [first] = this.#selection;
    const group = this.#group;
    if (!first || !group) return this.#picker.setProposal(null, [], 0);
    const candidates = [group.label, group.proposal, first.prediction, ...first.alternatives].filter(
      (label) => label !== null,
    );
    // The user has rejected the group's proposal for its outliers.
    const proposal = this.#showsOutliers ? candidates.find((label) => label !== group.proposal) : group.proposal;
    this.#picker.setProposal(proposal ?? null, candidates, this.#selection.size);
  }
}

/** @param {GridData} data */
function serializeQueue({ api_url, queue, group, model }) {
  return JSON.stringify([api_url, queue, group, model]);
}
