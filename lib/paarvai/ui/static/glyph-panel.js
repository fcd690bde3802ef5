// The panel beside the canvas: labels, merges and splits the selected boxes, as actions of the canvas.

/** @import { Editor } from "./canvas.js" */
/** @import { GlyphPrediction, PanelData } from "./tamil-types.js" */
/** @import { Bounds, Shape } from "./types.js" */

import { createElement, queryElement } from "./dom.js";
import { createShape, getBounds, getPoints } from "./geometry.js";
import { createActionButton, LabelPicker } from "./glyph-label-picker.js";
import { findNeighborOnLine, findNextShape } from "./glyph-navigation.js";
import { postJson } from "./http.js";
import { createDeleteOperation, createPutOperation } from "./label-state.js";
import { getOutbox } from "./outbox.js";
import { computeBoundingOutline } from "./proof-geometry.js";
import { enableTamilEntry } from "./tamil-entry.js";
import { formatLabel } from "./tamil-latin.js";

// In CSS pixels.
const LEGIBLE_X_HEIGHT = 21;
const [MARGIN_X, MARGIN_Y] = [20, 40]; // around the text when a page opens
const [LEADING_INSET, TRAILING_INSET] = [30, 70]; // a selected box nearer to the stage's edges is centered
const ALIGNMENT_HINT = "Spaces and line ends need not match. If a box is selected, the text starts on its line.";

/** @param {Bounds} bounds */
function createGlyphBox([left, top, right, bottom]) {
  return createShape("box", "glyph", [
    [left, top],
    [right, bottom],
  ]);
}

export class GlyphPanel {
  /** @type {Editor | undefined} Set by the canvas's first repaint. */
  #editor;
  /** What the panel last reacted to. */
  #seen = { identity: "", targetId: "", revision: -1, selection: "" };
  /** @type {Promise<(GlyphPrediction & {confidence: number, split_position: number}) | null>} For the selected box. */
  #prediction = Promise.resolve(null);
  #lifetime = new AbortController();
  #textArea = createElement("textarea", {
    ariaLabel: "The text",
    placeholder: "Type or paste a line, or the whole page.",
  });
  #alignmentStatus = createElement("p", { role: "status" }, ALIGNMENT_HINT);
  #preview;
  #data;
  #picker;

  /**
   * @param {HTMLElement} root
   * @param {PanelData} data
   */
  constructor(root, data) {
    this.#data = data;
    this.#preview = queryElement(root, ".selected");
    const shortcuts = {
      Delete: () => this.#assignLabel(""),
      Backspace: () => this.#replaceShapes(this.#selectedShapes, []),
      ArrowLeft: () => this.#selectNext(-1),
      ArrowRight: () => this.#selectNext(1),
      Tab: () => this.#selectNextUncertain(),
      Escape: () => this.#returnToCanvas(),
      "Alt+M": () => this.#merge(),
      "Alt+S": () => this.#split(),
      "Ctrl+Z": () => this.#editor?.stepHistory("undo"),
      "Ctrl+Shift+Z": () => this.#editor?.stepHistory("redo"),
    };
    const tabs = { "By text": this.#createAlignmentPane() };
    this.#picker = new LabelPicker(root, data, (label) => this.#assignLabel(label), shortcuts, tabs);
    this.#picker.actionBar.append(
      createActionButton("Merge", "Alt M", shortcuts["Alt+M"]),
      createActionButton("Split", "Alt S", shortcuts["Alt+S"]),
      createActionButton("Noise", "Del", shortcuts.Delete),
      createActionButton("Next", "→", shortcuts.ArrowRight, { isRepeatable: true }),
      createActionButton("Next doubtful", "Tab", shortcuts.Tab, { isRepeatable: true }),
    );
    const handleRepaint = (/** @type {Event} */ event) => {
      const editor = /** @type {CustomEvent<Editor>} */ (event).detail;
      if (editor.data.key === this.#data.canvas_key) this.#synchronize(editor);
    };
    addEventListener("paarvai-canvas", handleRepaint, { signal: this.#lifetime.signal });
  }

  get #selectedShapes() {
    return this.#editor?.getSelectedShapes() ?? [];
  }

  get #allShapes() {
    return this.#editor?.getSelectableShapes() ?? [];
  }

  /** @param {PanelData} data */
  update(data) {
    if (data.item_url !== this.#data.item_url) {
      this.#textArea.value = "";
      this.#alignmentStatus.textContent = ALIGNMENT_HINT;
    }
    this.#data = this.#picker.data = data;
    this.#editor?.requestRender();
  }

  close() {
    this.#lifetime.abort();
  }

  // User actions

  /** @param {string} label "" is noise. */
  #assignLabel(label) {
    const shapes = this.#selectedShapes.map((shape) => ({
      ...shape,
      label: label ? "glyph" : "noise",
      text: label,
      isSuggestion: shape.isSuggestion && shape.text === label, // only then is it an accepted prediction
    }));
    if (shapes.length) this.#editor?.putShapes(shapes);
    if (shapes.length === 1) this.#selectNext(1);
  }

  #returnToCanvas() {
    this.#editor?.selectShapes([]);
    this.#editor?.viewport.stage.focus({ preventScroll: true });
  }

  /** Merge the selected boxes, or a single one with the next. */
  #merge() {
    const shapes = this.#selectedShapes;
    const next = shapes.length === 1 && findNeighborOnLine(this.#allShapes, shapes[0], 1, this.#data.x_height);
    if (next) shapes.push(next);
    if (shapes.length < 2) return;
    const [topLeft, , bottomRight] = computeBoundingOutline(shapes.flatMap(getPoints));
    this.#replaceShapes(shapes, [createGlyphBox([...topLeft, ...bottomRight])]);
  }

  async #split() {
    const shapes = this.#selectedShapes;
    const { identity } = this.#seen;
    if (shapes.length !== 1) return;
    const [left, top, right, bottom] = getBounds(shapes[0]);
    const x = left + ((await this.#prediction)?.split_position ?? 0.5) * (right - left);
    if (identity !== this.#seen.identity) return;
    this.#replaceShapes(shapes, [createGlyphBox([left, top, x, bottom]), createGlyphBox([x, top, right, bottom])]);
  }

  /**
   * @param {Shape[]} oldShapes
   * @param {Shape[]} newShapes
   */
  #replaceShapes(oldShapes, newShapes) {
    const deletions = oldShapes.filter((shape) => !shape.isSuggestion).map(createDeleteOperation);
    const operations = [...deletions, ...newShapes.map((shape) => createPutOperation(shape))];
    if (operations.length) this.#editor?.log.submit(operations);
    if (newShapes.length) this.#editor?.selectShapes([newShapes[0].id]);
  }

  /** @param {-1 | 1} direction */
  #selectNext(direction) {
    const next = findNextShape(this.#allShapes, this.#selectedShapes[0], direction, this.#data.x_height);
    if (next) this.#selectAndReveal(next);
  }

  #selectNextUncertain() {
    const editor = this.#editor;
    if (!editor) return;
    const result = /** @type {{uncertain_ids?: string[]} | undefined} */ (editor.predictions?.result);
    const uncertainIds = new Set(result?.uncertain_ids);
    const shapes = editor.getSuggestions().filter((shape) => uncertainIds.has(shape.id));
    const next = shapes[(shapes.findIndex((shape) => editor.selection.has(shape.id)) + 1) % shapes.length];
    if (next) this.#selectAndReveal(next);
    else editor.controls.showToast("No guess on this page is doubtful.");
  }

  /** @param {Shape} shape */
  #selectAndReveal(shape) {
    const editor = this.#editor;
    if (!editor) return;
    const { viewport } = editor;
    const [left, top] = getBounds(shape);
    const computeOffset = (/** @type {number} */ position, /** @type {number} */ length) =>
      position < LEADING_INSET || position > length - TRAILING_INSET ? length / 2 - position : 0;
    viewport.pan(
      computeOffset(viewport.x + left * viewport.scale, viewport.stage.clientWidth),
      computeOffset(viewport.y + top * viewport.scale, viewport.stage.clientHeight),
    );
    editor.selectShapes([shape.id]);
    this.#synchronize(editor); // the next key may arrive before the next repaint
  }

  async #labelFromText() {
    const log = this.#editor?.log;
    const { workspace, item_url } = this.#data;
    const [start] = this.#selectedShapes;
    if (!log) return;
    this.#alignmentStatus.textContent = "Aligning…";
    await getOutbox(workspace).waitUntilSettled(this.#editor?.data.labels_url);
    /** @type {{shapes: Shape[], message: string}} */
    const { shapes, message } = await postJson(`${item_url}/align`, {
      text: this.#textArea.value,
      start: start && getBounds(start),
    }).catch((error) => ({ shapes: [], message: error.message }));
    if (shapes.length) log.submit(shapes.map((shape) => createPutOperation(shape)));
    if (item_url === this.#data.item_url) this.#alignmentStatus.textContent = message;
  }

  // Rendering

  #createAlignmentPane() {
    enableTamilEntry(this.#textArea);
    this.#textArea.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#labelFromText();
    };
    const button = createActionButton("Label by this text", "Ctrl ↵", () => this.#labelFromText(), {
      className: "primary",
    });
    return createElement("div", { className: "by-text" }, this.#textArea, button, this.#alignmentStatus);
  }

  /** @param {Editor} editor */
  #synchronize(editor) {
    const { viewport, log } = editor;
    const { item_url, target_id, x_height } = this.#data;
    const seen = this.#seen;
    this.#editor = editor;
    if (!item_url.includes(editor.data.item)) return; // the canvas has its new page before the panel does
    if (seen.identity !== editor.data.identity && viewport.stage.clientWidth) {
      seen.identity = editor.data.identity;
      this.#zoomToText(viewport);
    }
    const target = seen.targetId !== target_id && this.#allShapes.find((shape) => shape.id === target_id);
    if (target) {
      seen.targetId = target_id;
      viewport.zoom(Math.max(1, LEGIBLE_X_HEIGHT / (x_height * viewport.scale)));
      this.#selectAndReveal(target);
      return;
    }
    if (seen.revision !== log.state.revision) this.#picker.refreshChart();
    seen.revision = log.state.revision;
    const shapes = this.#selectedShapes;
    const selection = JSON.stringify(shapes.map(({ id, points, text, label }) => [id, points, text, label]));
    if (selection !== seen.selection && !editor.drag) {
      seen.selection = selection;
      this.#renderSelection(shapes);
    }
  }

  /**
   * Show the first line, large enough for the captions to fit between the lines.
   * @param {Editor["viewport"]} viewport
   */
  #zoomToText(viewport) {
    const [left, top, right] = this.#data.text_bounds;
    const legibleScale = LEGIBLE_X_HEIGHT / this.#data.x_height;
    const scale = Math.max((viewport.stage.clientWidth - 2 * MARGIN_X) / (right - left), legibleScale);
    viewport.zoom(Math.min(scale, 2 * legibleScale) / viewport.scale);
    viewport.pan(MARGIN_X - viewport.x - left * viewport.scale, MARGIN_Y - viewport.y - top * viewport.scale);
  }

  /** @param {Shape[]} shapes */
  async #renderSelection(shapes) {
    const { selection } = this.#seen;
    const shape = shapes.length === 1 ? shapes[0] : undefined;
    const currentLabel = shape?.label === "noise" ? "" : shape?.text || null;
    const hint = shapes.length ? `${shapes.length} boxes` : "Click a box, or draw one. Dashed boxes are guesses.";
    this.#preview.replaceChildren(createElement("p", {}, !shape && hint));
    this.#picker.setProposal(currentLabel, [], shapes.length);
    if (shapes.length) this.#picker.focus();
    if (!shape) return;
    this.#prediction = postJson(`${this.#data.item_url}/classify`, getBounds(shape)).catch(() => null);
    const result = await this.#prediction;
    if (!result || selection !== this.#seen.selection) return;
    this.#picker.setProposal(currentLabel ?? result.prediction, [result.prediction, ...result.alternatives], 1);
    const [hmm, svm, fusion] = [result.hmm, result.svm, result.prediction].map(formatLabel);
    this.#preview.replaceChildren(
      createElement("span", {}, createElement("img", { src: result.image_url, alt: "" })),
      createElement(
        "p",
        {},
        `HMM ${hmm} · SVM ${svm} · fusion ${fusion}, ${Math.round(100 * result.confidence)}% sure`,
      ),
    );
  }
}
