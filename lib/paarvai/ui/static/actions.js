// The canvas's actions. Each is declared once, and provides a button, a shortcut and a line of help.

/** @import { Editor } from "./canvas.js" */

import { clamp } from "./geometry.js";
import { TOOLS } from "./tools.js";

/**
 * @typedef {object} Action
 * @property {string} title
 * @property {string} key
 * @property {() => void} run
 * @property {string} [group] The class of the element that holds its button. Without one, it has no button.
 * @property {() => boolean} [isPressed]
 * @property {() => boolean} [isEnabled]
 * @property {string} [icon]
 * @property {string} [color]
 * @property {boolean} [primary]
 * @property {boolean} [accepts]
 */

const ZOOM_STEP = 1.4;
const BRUSH_SIZE = { minimum: 2, maximum: 120, step: 1.25 };
const ICONS = {
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  redo: "M16 5l4 4-4 4M20 9H10a5 5 0 0 0 0 10h4",
  zoomOut: "M6 12h12",
  zoomIn: "M6 12h12M12 6v12",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  help: "M3 7h18v11H3zM7 11h.1M12 11h.1M17 11h.1M8 15h8",
};

/**
 * @param {Editor} editor
 * @returns {Action[]}
 */
export function listActions(editor) {
  return [...listPageActions(editor), ...listEditActions(editor), ...listViewActions(editor)];
}

/**
 * The tools, classes, layers and commands that the page declared.
 * @param {Editor} editor
 * @returns {Action[]}
 */
function listPageActions(editor) {
  const { tools, classes, layers, commands } = editor.data;
  return [
    ...(tools.length > 1 ? tools : []).map((tool) => ({
      ...TOOLS[tool],
      group: "tools",
      run: () => editor.updateSettings({ tool }),
      isPressed: () => editor.settings.tool === tool,
    })),
    ...(classes.length > 1 ? classes : []).map((labelClass) => ({
      ...labelClass,
      group: "classes",
      run: () => editor.setClass(labelClass.name, labelClass.category),
      isPressed: () => editor.settings.label === labelClass.name && editor.settings.category === labelClass.category,
    })),
    ...layers.map((layer) => ({
      ...layer,
      group: "layers",
      run: () => editor.toggleLayer(layer.name),
      isPressed: () => editor.isLayerVisible(layer.name),
    })),
    ...commands.map((command) => ({
      ...command,
      group: "commands",
      run: () => editor.runCommand(command),
      isPressed: command.toggles ? () => Boolean(editor.log.marks[command.toggles]) : undefined,
    })),
  ];
}

/** @param {Editor} editor */
function listEditActions(editor) {
  const { tools, labels_url, transcribe } = editor.data;
  const createHistoryAction = (/** @type {"undo" | "redo"} */ verb) => ({
    group: "history",
    icon: ICONS[verb],
    run: () => editor.stepHistory(verb),
    isEnabled: () => editor.canStepHistory(verb),
  });
  const scaleBrush = (/** @type {number} */ factor) => {
    const brushSize = clamp(editor.settings.brushSize * factor, BRUSH_SIZE.minimum, BRUSH_SIZE.maximum);
    editor.updateSettings({ brushSize });
  };
  /** @type {Action[]} */
  const actions = [];
  if (labels_url) {
    actions.push({ ...createHistoryAction("undo"), title: "Undo", key: "Ctrl+Z" });
    actions.push({ ...createHistoryAction("redo"), title: "Redo", key: "Ctrl+Shift+Z" });
  }
  if (tools.includes("select")) {
    actions.push({ title: "Delete the selection", key: "Delete", run: () => editor.deleteSelection() });
    actions.push({ title: "Cancel, or select nothing", key: "Escape", run: () => editor.cancel() });
  }
  if (transcribe) {
    actions.push({ title: "Transcribe the selection", key: "T", run: () => editor.controls.focusTranscription() });
  }
  if (tools.includes("brush")) {
    actions.push({ title: "Smaller brush", key: "[", run: () => scaleBrush(1 / BRUSH_SIZE.step) });
    actions.push({ title: "Larger brush", key: "]", run: () => scaleBrush(BRUSH_SIZE.step) });
  }
  return actions;
}

/**
 * @param {Editor} editor
 * @returns {Action[]}
 */
function listViewActions({ viewport, controls }) {
  return [
    { group: "zoom", title: "Zoom out", key: "-", icon: ICONS.zoomOut, run: () => viewport.zoom(1 / ZOOM_STEP) },
    { group: "zoom", title: "Zoom in", key: "+", icon: ICONS.zoomIn, run: () => viewport.zoom(ZOOM_STEP) },
    { group: "zoom", title: "Fit the picture", key: "0", icon: ICONS.fit, run: () => viewport.fit() },
    { group: "zoom", title: "Shortcuts", key: "?", icon: ICONS.help, run: () => controls.toggleHelp() },
  ];
}
