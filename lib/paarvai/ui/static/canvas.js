// The canvas: shows an image, overlays and shapes, and saves each action without a rerun. It knows no engine.
//
// It dispatches two events on `window`: "paarvai-state" (`{item, state}`) when the server reports the item's state,
// and "paarvai-canvas" (the Editor) after each repaint, for panels that work beside it.

/** @import { Action } from "./actions.js" */
/** @import { Drag } from "./tools.js" */
/** @import { CanvasCommand, CanvasData, MountArguments, Point, SetTriggerValue, Shape } from "./types.js" */

import { listActions } from "./actions.js";
import { Controls } from "./controls.js";
import { queryElement } from "./dom.js";
import { createShape, findVisibleShape, getHandles } from "./geometry.js";
import { CoalescingLoader, fetchJson } from "./http.js";
import { ImageLayers } from "./image-layers.js";
import { attachInputListeners } from "./input.js";
import { InMemoryLog, LabelLog } from "./label-log.js";
import {
  createDeleteOperation,
  createEditOperations,
  createMarkOperation,
  createPutOperation,
  packShape,
} from "./label-state.js";
import { getOutbox } from "./outbox.js";
import { PredictionClient } from "./prediction-client.js";
import { deferIdleReruns, rerunIfIdle } from "./rerun.js";
import { ShapeRenderer } from "./shape-renderer.js";
import { TOOLS } from "./tools.js";
import { Viewport } from "./viewport.js";

/**
 * What the user chose. It is kept in sessionStorage.
 * @typedef {{tool: string, label: string, category: string, brushSize: number, visibility: Record<string, boolean>}} Settings
 */

const DEFAULT_BRUSH_SIZE = 16; // CSS pixels
const HIT_TOLERANCE = 3; // CSS pixels
const STATE_CHECK_INTERVAL_MS = 200;

export class Editor {
  /** @type {LabelLog | InMemoryLog} */
  log = new InMemoryLog();
  /** @type {PredictionClient | null} */
  predictions = null;
  /** @type {Action[]} */
  actions = [];
  /** @type {Set<string>} Shape ids. */
  selection = new Set();
  /** @type {Point[]} The vertices of the polygon being drawn. */
  vertices = [];
  /** @type {Shape[]} The shapes being moved or resized, at their current position. */
  draggedShapes = [];
  /** @type {Shape | null} The box being drawn. */
  draft = null;
  /** @type {Drag | null} */
  drag = null;
  /** @type {Point | null} */
  pointerPosition = null;
  #font = '"Source Sans", "Paarvai Tamil", sans-serif';
  #editorLifetime = new AbortController();
  #itemLifetime = new AbortController();
  /** @type {Set<"cursor" | "viewport" | "shapes">} What the next animation frame repaints. */
  #invalidated = new Set();
  /** @type {Set<string>} Events that are sent once every action is saved, since the page reads the store. */
  #queuedEvents = new Set();
  /** The item's state as the server last reported it, until the page has been told. */
  #itemState = "";
  /** @type {{command: CanvasCommand, revision: number} | null} An accept that waits for the transcriptions. */
  #deferredAccept = null;
  /** @type {SetTriggerValue} */
  #setTriggerValue = () => {};

  /**
   * @param {HTMLElement} root
   * @param {CanvasData} data
   */
  constructor(root, data) {
    const { signal } = this.#editorLifetime;
    this.root = root;
    this.data = data;
    /** @type {Settings} */
    this.settings = {
      tool: data.tools[0],
      label: data.classes[0]?.name ?? "",
      category: "",
      brushSize: DEFAULT_BRUSH_SIZE,
      visibility: {},
      ...JSON.parse(sessionStorage.getItem(`paarvai:${data.key}`) ?? "{}"),
    };
    this.viewport = new Viewport(queryElement(root, ".stage"), () => this.#applyViewport());
    this.images = new ImageLayers(queryElement(root, ".images"), this.viewport);
    this.renderer = new ShapeRenderer(this.viewport);
    this.controls = new Controls(this);
    attachInputListeners(this, signal);
    addEventListener("pagehide", () => this.#saveOnUnload(), { signal });
    const stateTimer = setInterval(() => this.#rerunIfOutdated(), STATE_CHECK_INTERVAL_MS);
    signal.addEventListener("abort", () => clearInterval(stateTimer));
    const handleResize = () => (this.viewport.isFitted ? this.viewport.fit() : this.#applyViewport());
    new ResizeObserver(handleResize).observe(this.viewport.stage);
    document.fonts.load(`12px ${this.#font}`, "அ").then(() => {
      this.#font += ", serif"; // a changed style makes the renderer repaint the captions
      this.requestRender();
    });
  }

  /**
   * Apply the data of a page run.
   * @param {CanvasData} data
   * @param {SetTriggerValue} setTriggerValue
   */
  update(data, setTriggerValue) {
    const previous = this.actions.length ? this.data : null;
    const isSameItem = data.identity === previous?.identity;
    if (!isSameItem) this.commitPendingEdits();
    this.data = data;
    this.#setTriggerValue = setTriggerValue;
    this.root.style.setProperty("--height", data.height);
    if (!data.tools.includes(this.settings.tool)) this.settings.tool = data.tools[0];
    if (!data.classes.some(({ category }) => category === this.settings.category)) this.settings.category = "";
    this.images.setImage(data.image, isSameItem);
    if (isSameItem) this.log.refresh();
    else this.#openItem();
    if (!isSameItem || data.prediction_url !== previous?.prediction_url) {
      const url = data.prediction_url;
      const isInUse = () => this.root.isConnected && this.data.prediction_url === url;
      this.predictions = url ? new PredictionClient(url, () => this.#applyPrediction(), isInUse) : null;
      if (this.log.isLoaded) this.predictions?.refresh();
    }
    if (data.selected && String(data.selected) !== String(previous?.selected)) this.selection = new Set(data.selected);
    if (!previous || serializeLayout(data) !== serializeLayout(previous)) {
      this.actions = listActions(this);
      this.controls.setActions(this.actions);
    }
    this.#applyPrediction();
  }

  close() {
    this.commitPendingEdits();
    this.#editorLifetime.abort();
    this.#itemLifetime.abort();
  }

  #openItem() {
    const { workspace, labels_url, size } = this.data;
    this.#itemLifetime.abort();
    this.#itemLifetime = new AbortController();
    const { signal } = this.#itemLifetime;
    this.log = labels_url ? new LabelLog(getOutbox(workspace), labels_url, signal) : new InMemoryLog();
    const stateLoader = new CoalescingLoader(() => this.#fetchItemState(signal));
    let isInitialLoad = Boolean(labels_url);
    const handleSave = () => {
      this.predictions?.refresh();
      if (labels_url) stateLoader.refresh();
      if (!isInitialLoad) this.#queueOptionalEvent("changed");
      isInitialLoad = false;
    };
    this.log.addEventListener("saved", handleSave, { signal });
    this.log.addEventListener("change", () => this.#handleLogChange(), { signal });
    this.selection = new Set();
    this.#queuedEvents.clear();
    this.#deferredAccept = null;
    this.#itemState = "";
    this.viewport.size = size;
    this.viewport.fit();
  }

  // Shapes on the stage

  get brushRadius() {
    return this.settings.brushSize / 2 / this.viewport.scale;
  }

  get #model() {
    return this.predictions?.result.model || this.data.model;
  }

  /** @param {string} name */
  isLayerVisible(name) {
    return this.settings.visibility[name] ?? this.data.layers.find((layer) => layer.name === name)?.visible ?? true;
  }

  /** @returns {Shape[]} The suggestions that are not labels yet. */
  getSuggestions() {
    const suggestions = [...this.data.suggestions, ...(this.predictions?.result.suggestions ?? [])];
    if (!this.log.isLoaded || !suggestions.length) return [];
    const labelIds = new Set(this.log.shapes.map((shape) => shape.id));
    return suggestions.filter((shape) => !labelIds.has(shape.id)).map((shape) => ({ ...shape, isSuggestion: true }));
  }

  /** In painting order. Dragged shapes are last, as they will be once saved. */
  #getVisibleShapes() {
    const labels = this.isLayerVisible("labels") ? this.log.shapes : [];
    const suggestions = this.isLayerVisible("suggestions") ? this.getSuggestions() : [];
    const draggedIds = new Set(this.draggedShapes.map((shape) => shape.id));
    return [...[...labels, ...suggestions].filter((shape) => !draggedIds.has(shape.id)), ...this.draggedShapes];
  }

  getSelectableShapes() {
    return this.#getVisibleShapes().filter((shape) => shape.label !== "erase");
  }

  getSelectedShapes() {
    return this.selection.size ? this.getSelectableShapes().filter((shape) => this.selection.has(shape.id)) : [];
  }

  getHandles() {
    const selected = this.getSelectedShapes();
    return selected.length === 1 ? getHandles(selected[0], this.data.fixed_corners) : [];
  }

  /** @param {Point} point */
  findShapeAt(point) {
    return findVisibleShape(this.#getVisibleShapes(), point, HIT_TOLERANCE / this.viewport.scale);
  }

  // User actions

  /** @param {Partial<Settings>} changes */
  updateSettings(changes) {
    if (changes.tool) this.closePolygon();
    Object.assign(this.settings, changes);
    sessionStorage.setItem(`paarvai:${this.data.key}`, JSON.stringify(this.settings));
    this.requestRender();
  }

  /** @param {string} name */
  toggleLayer(name) {
    this.updateSettings({ visibility: { ...this.settings.visibility, [name]: !this.isLayerVisible(name) } });
    this.#applyPrediction();
  }

  /** @param {Iterable<string>} ids */
  selectShapes(ids) {
    this.controls.saveTranscription();
    this.selection = new Set(ids);
    this.#queueOptionalEvent("select");
    this.requestRender();
  }

  /**
   * Save new or edited shapes as one action. Editing a suggestion accepts it.
   * @param {Shape[]} shapes
   */
  putShapes(shapes) {
    if (!this.isLayerVisible("labels")) this.toggleLayer("labels");
    this.log.submit(createEditOperations(shapes, this.log.shapes, this.#model));
    if (this.settings.tool !== "select" && !this.selection.has(shapes[0].id)) this.selection = new Set();
  }

  /**
   * Return a new shape of the current class.
   * @param {string} kind
   * @param {Point[]} points
   * @returns {Shape}
   */
  createLabel(kind, points, radius = 0) {
    const { label, category } = this.settings;
    return { ...createShape(kind, label, points, radius), category };
  }

  /** @param {Shape} shape */
  addAndSelect(shape) {
    this.putShapes([shape]);
    this.selectShapes([shape.id]);
  }

  closePolygon() {
    const vertices = this.vertices.splice(0);
    if (vertices.length >= 3) this.addAndSelect(this.createLabel("polygon", vertices));
  }

  /**
   * Set the class of new shapes and, with the select tool, of the selection.
   * @param {string} label
   * @param {string} category
   */
  setClass(label, category) {
    this.updateSettings({ label, category });
    if (this.settings.tool !== "select") return;
    const changed = this.getSelectedShapes().filter(
      (shape) => shape.isSuggestion || shape.label !== label || (shape.category ?? "") !== category,
    );
    if (changed.length) this.putShapes(changed.map((shape) => ({ ...shape, label, category })));
  }

  /** A deleted suggestion is saved with the label `dismiss_as`, so that it is not suggested again. */
  deleteSelection() {
    const { dismiss_as } = this.data;
    const operations = this.getSelectedShapes().flatMap((shape) => {
      if (!shape.isSuggestion) return [createDeleteOperation(shape)];
      return dismiss_as ? [createPutOperation({ ...shape, label: dismiss_as, text: "" }, this.#model)] : [];
    });
    if (operations.length) this.log.submit(operations);
    this.selectShapes([]);
  }

  cancel() {
    this.#deferredAccept = null;
    this.vertices = [];
    this.controls.toggleHelp(false);
    this.selectShapes([]);
  }

  /**
   * While the labels are loading or being saved the server's history is unknown, so both verbs are allowed.
   * @param {"undo" | "redo"} verb
   */
  canStepHistory(verb) {
    const { status, state } = this.log;
    return status === "saving" || status === "loading" || (status === "saved" && state[`can_${verb}`]);
  }

  /** @param {"undo" | "redo"} verb */
  stepHistory(verb) {
    this.controls.saveTranscription();
    if (verb === "undo" && this.vertices.length) this.vertices.pop();
    else if (this.log.status === "offline") this.controls.showToast("Undo and redo wait for the server.");
    else if (this.canStepHistory(verb)) this.log.submit([{ verb }]);
    else this.controls.showToast(`There is nothing of yours to ${verb} on this picture.`);
  }

  /** @param {Point} point */
  pickPoint(point) {
    if (this.data.events.includes("pick")) this.#sendEvent("pick", { point: this.viewport.clampToImage(point) });
  }

  /** @param {CanvasCommand} command */
  runCommand(command) {
    const { name, accepts, toggles } = command;
    this.commitPendingEdits();
    const revision = this.predictions?.result.revision ?? -1;
    if (accepts && this.predictions?.isPartial && this.#isAtRevision(revision)) {
      this.#deferredAccept = { command, revision };
      return this.controls.showToast("Accepting as soon as the text is read.");
    }
    const refusal = accepts && !this.log.marks.done ? this.#acceptSuggestions() : "";
    if (refusal) return this.controls.showToast(refusal);
    if (toggles) this.log.submit([createMarkOperation(toggles, !this.log.marks[toggles])]);
    if (this.log.status === "offline") {
      this.controls.showToast("Kept in this browser. It goes on when the server is back.");
    }
    this.#queueEvent(name);
  }

  /** @param {number} revision */
  #isAtRevision(revision) {
    return this.log.status === "saved" && this.log.state.revision === revision;
  }

  /** An edit made while waiting cancels the accept, since it changes the suggestions. */
  #resumeDeferredAccept() {
    if (!this.#deferredAccept || this.predictions?.isPartial || this.predictions?.isLoading) return;
    const { command, revision } = this.#deferredAccept;
    this.#deferredAccept = null;
    if (this.#isAtRevision(revision) && !this.drag && !this.vertices.length) this.runCommand(command);
  }

  /** Accept the suggestions and mark the item done. If the user has not seen them yet, return a message instead. */
  #acceptSuggestions() {
    const { log, predictions } = this;
    if (!log.isLoaded || predictions?.result.revision === -1) return "The suggestions are still on their way.";
    if (!this.isLayerVisible("suggestions") && this.getSuggestions().length) {
      this.toggleLayer("suggestions");
      return "These are the suggestions. Press again to accept them.";
    }
    if (predictions && (predictions.isLoading || log.status === "saving")) {
      return "The suggestions are changing. Press again when you have seen them.";
    }
    const model = this.#model;
    const done = { ...createMarkOperation("done", true), ...(model ? { origin: "accepted", model } : {}) };
    log.submit([...this.getSuggestions().map((shape) => createPutOperation(shape, model)), done]);
    return "";
  }

  endDrag() {
    const { drag } = this;
    this.drag = null;
    drag?.release(this.pointerPosition ?? [0, 0]);
    this.requestRender();
  }

  /** Save the drag, polygon and transcription in progress. */
  commitPendingEdits() {
    this.endDrag();
    this.closePolygon();
    this.controls.saveTranscription();
  }

  #saveOnUnload() {
    this.commitPendingEdits();
    getOutbox(this.data.workspace).sendOnUnload();
  }

  // Events for the page

  /** @param {string} name */
  #sendEvent(name, details = {}) {
    const shapes = this.data.labels_url ? [] : this.log.shapes.map(packShape);
    const { identity } = this.data;
    deferIdleReruns();
    this.#setTriggerValue("event", { name, identity, selected: [...this.selection], shapes, ...details });
  }

  /** @param {string} name */
  #queueEvent(name) {
    this.#queuedEvents.delete(name);
    this.#queuedEvents.add(name);
    this.#sendQueuedEvents();
  }

  /** @param {string} name */
  #queueOptionalEvent(name) {
    if (this.data.events.includes(name)) this.#queueEvent(name);
  }

  #sendQueuedEvents() {
    if (this.log.status && this.log.status !== "saved") return;
    for (const name of this.#queuedEvents) this.#sendEvent(name);
    this.#queuedEvents.clear();
  }

  /**
   * The state is computed only on the server.
   * @param {AbortSignal} signal
   */
  async #fetchItemState(signal) {
    const state = await fetchJson(`${this.data.labels_url}/state`, { signal });
    dispatchEvent(new CustomEvent("paarvai-state", { detail: { item: this.data.item, state } }));
    this.#itemState = state;
  }

  #rerunIfOutdated() {
    const isOutdated = this.#itemState && this.data.item_state && this.#itemState !== this.data.item_state;
    if (isOutdated && this.log.status === "saved" && rerunIfIdle(this.#setTriggerValue)) this.#itemState = "";
  }

  // Rendering

  #handleLogChange() {
    const { predictions } = this;
    if (predictions?.isUnreachable && !predictions.isLoading && this.log.status === "saved") predictions.refresh();
    this.#sendQueuedEvents();
    this.requestRender();
  }

  #applyPrediction() {
    const { predictions } = this;
    const overlays = Object.entries({ ...this.data.overlays, ...predictions?.result.overlays });
    this.images.setOverlays(Object.fromEntries(overlays.filter(([name]) => this.isLayerVisible(name))));
    if (!predictions || (predictions.result.revision >= 0 && !predictions.isLoading)) {
      for (const url of this.data.prefetch.splice(0)) prefetch(url);
    }
    this.#resumeDeferredAccept();
    this.requestRender();
  }

  #applyViewport() {
    this.images.applyViewport();
    this.requestRender("viewport");
  }

  /** @param {"cursor" | "viewport" | "shapes"} scope */
  requestRender(scope = "shapes") {
    if (!this.#invalidated.size) requestAnimationFrame(() => this.#render());
    this.#invalidated.add(scope);
  }

  #render() {
    const scopes = this.#invalidated;
    this.#invalidated = new Set();
    if (scopes.has("shapes")) this.#renderShapes();
    else if (scopes.has("viewport")) this.renderer.applyViewport();
    if (scopes.has("shapes") || scopes.has("viewport")) this.drag?.redraw?.();

    const { pointerPosition: center, vertices, settings } = this;
    const polygon = center ? [...vertices, center] : vertices;
    this.viewport.stage.dataset.tool = settings.tool;
    this.renderer.renderCursor({
      selected: this.getSelectedShapes(),
      handles: this.getHandles(),
      draft: vertices.length ? this.createLabel("polygon", polygon) : this.draft,
      brush: center && TOOLS[settings.tool].hasBrushCursor ? { center, radius: this.brushRadius } : null,
    });
  }

  #renderShapes() {
    const { classes, shape_colors, default_color, captions, guides } = this.data;
    const shapes = this.#getVisibleShapes();
    const hints = [
      ...shapes.filter((shape) => shape.isSuggestion),
      ...guides.map((shape) => ({ ...shape, isGuide: true })),
    ];
    const labels = shapes.filter((shape) => !shape.isSuggestion);
    this.renderer.render(labels, hints, {
      colorsById: shape_colors,
      colorsByLabel: Object.fromEntries(classes.map(({ name, category, color }) => [`${name}/${category}`, color])),
      defaultColor: default_color,
      captionField: captions,
      font: this.#font,
    });
    this.controls.render();
    dispatchEvent(new CustomEvent("paarvai-canvas", { detail: this }));
  }
}

/** @param {CanvasData} data */
function serializeLayout({ tools, classes, layers, commands, labels_url }) {
  return JSON.stringify([tools, classes, layers, commands, Boolean(labels_url)]);
}

/** @param {string} url */
function prefetch(url) {
  fetch(url, { priority: "low" })
    .then((response) => response.blob())
    .catch(() => {});
}

/** @param {MountArguments<CanvasData>} component */
export function mount({ parentElement, data, setTriggerValue }) {
  /** @type {HTMLElement & {editor?: Editor}} */
  const root = queryElement(parentElement, ".canvas");
  root.editor ??= new Editor(root, data);
  root.editor.update(data, setTriggerValue);
  return () => {
    if (!root.isConnected) root.editor?.close();
  };
}
