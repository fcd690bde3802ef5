// Translates mouse, pen, touch and keyboard events into calls on the editor.

/** @import { Editor } from "./canvas.js" */
/** @import { Point } from "./types.js" */

import { clamp, computeDistance } from "./geometry.js";
import { getShortcutName } from "./key-names.js";
import { startPan, TOOLS } from "./tools.js";

const PEN_ERASER_BUTTON_MASK = 32;
const PAN_BUTTONS = [1, 2]; // middle and right
const TAP_THRESHOLD = 10; // CSS pixels
const WHEEL = { pixelsPerLine: 30, pinchGain: 4, maxPixels: 120, pixelsPerEFold: 400 };
const WIDGET_KEYS = /^(Enter| |Arrow.*)$/; // used by Streamlit's buttons and sliders

/** @type {Editor} Of several canvases on a page, the one last under the pointer receives the keys. */
let activeEditor;
let isSpacePressed = false;

/**
 * @param {Editor} editor
 * @param {AbortSignal} signal Removes the listeners.
 */
export function attachInputListeners(editor, signal) {
  activeEditor = editor;
  editor.root.addEventListener("pointerenter", () => activate(editor), { signal });
  editor.viewport.stage.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
  editor.viewport.stage.addEventListener("wheel", (event) => handleWheel(editor, event), { signal, passive: false });
  attachPointerListeners(editor, signal);
  attachTouchListeners(editor, signal);
  addEventListener("keydown", (event) => handleKeyDown(editor, event), { signal, capture: true });
  addEventListener("keyup", (event) => event.key === " " && releaseSpace(), { signal });
  addEventListener("blur", releaseSpace, { signal });
}

/** @param {Editor} editor */
function activate(editor) {
  activeEditor = editor;
}

function releaseSpace() {
  isSpacePressed = false;
}

/**
 * A mouse or a pen uses the current tool.
 * @param {Editor} editor
 * @param {AbortSignal} signal
 */
function attachPointerListeners(editor, signal) {
  const { viewport } = editor;
  let dragPointerId = -1;

  const handlePress = (/** @type {PointerEvent} */ event) => {
    if (!(event.target instanceof HTMLCanvasElement) || editor.drag) return;
    viewport.stage.focus({ preventScroll: true });
    event.target.setPointerCapture(event.pointerId);
    dragPointerId = event.pointerId;
    const point = viewport.getImagePoint(event);
    editor.pointerPosition = point;
    const isPenEraser = event.buttons & PEN_ERASER_BUTTON_MASK && editor.data.tools.includes("eraser");
    if (isSpacePressed || PAN_BUTTONS.includes(event.button)) editor.drag = startPan(editor, event);
    else editor.drag = TOOLS[isPenEraser ? "eraser" : editor.settings.tool].press(editor, point, event) ?? null;
    editor.requestRender();
  };
  const handleMove = (/** @type {PointerEvent} */ event) => {
    editor.pointerPosition = viewport.getImagePoint(event);
    if (event.pointerId === dragPointerId) {
      const samples = event.getCoalescedEvents?.() ?? []; // missing outside a secure context
      for (const sample of samples.length ? samples : [event])
        editor.drag?.move(viewport.getImagePoint(sample), sample);
    }
    editor.requestRender(editor.draggedShapes.length ? "shapes" : "cursor");
  };
  const handleRelease = (/** @type {PointerEvent} */ event) => {
    if (event.pointerId === dragPointerId) editor.endDrag();
  };
  const handleLeave = () => {
    editor.pointerPosition = null;
    editor.requestRender("cursor");
  };
  const handlers = {
    down: handlePress,
    move: handleMove,
    up: handleRelease,
    cancel: handleRelease,
    leave: handleLeave,
  };
  addPointerHandlers(viewport.stage, handlers, false, signal);
}

/**
 * One finger pans, two zoom, and a tap picks. Fingers never draw, so a palm can rest on the screen beside a pen.
 * @param {Editor} editor
 * @param {AbortSignal} signal
 */
function attachTouchListeners(editor, signal) {
  const { viewport } = editor;
  /** @type {Map<number, Point>} Stage points, by pointer id. */
  const touches = new Map();
  /** @type {Point | null} */
  let tapStart = null;

  const handlePress = (/** @type {PointerEvent} */ event) => {
    if (!(event.target instanceof HTMLCanvasElement)) return;
    tapStart = touches.size ? null : viewport.getStagePoint(event);
    touches.set(event.pointerId, viewport.getStagePoint(event));
  };
  const handleMove = (/** @type {PointerEvent} */ event) => {
    const [previous, current] = [touches.get(event.pointerId), viewport.getStagePoint(event)];
    if (!previous || (tapStart && computeDistance(tapStart, current) < TAP_THRESHOLD)) return;
    tapStart = null;
    touches.set(event.pointerId, current);
    const anchor = [...touches].find(([pointerId]) => pointerId !== event.pointerId)?.[1];
    if (!editor.drag) viewport.followTouch(previous, current, anchor);
  };
  const handleRelease = (/** @type {PointerEvent} */ event) => {
    const isTap = touches.delete(event.pointerId) && tapStart && event.type === "pointerup";
    if (isTap && editor.settings.tool === "pick") editor.pickPoint(viewport.getImagePoint(event));
  };
  const handlers = { down: handlePress, move: handleMove, up: handleRelease, cancel: handleRelease };
  addPointerHandlers(viewport.stage, handlers, true, signal);
}

/**
 * @param {HTMLElement} stage
 * @param {Record<string, (event: PointerEvent) => void>} handlers By event type, without the prefix "pointer".
 * @param {boolean} isTouch Whether the handlers receive touch events or all others.
 * @param {AbortSignal} signal
 */
function addPointerHandlers(stage, handlers, isTouch, signal) {
  for (const [suffix, handler] of Object.entries(handlers)) {
    const listener = (/** @type {Event} */ event) => {
      if (event instanceof PointerEvent && (event.pointerType === "touch") === isTouch) handler(event);
    };
    stage.addEventListener(`pointer${suffix}`, listener, { signal });
  }
}

/**
 * @param {Editor} editor
 * @param {WheelEvent} event A trackpad's pinch arrives with `ctrlKey`.
 */
function handleWheel({ data, viewport }, event) {
  if (!(event.target instanceof HTMLCanvasElement)) return;
  const isReadOnly = data.tools.every((name) => name === "pick");
  if (isReadOnly && !event.ctrlKey && !viewport.stage.matches(":focus")) return; // the page scrolls instead
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? WHEEL.pixelsPerLine : 1) * (event.ctrlKey ? WHEEL.pinchGain : 1);
  const factor = Math.exp(-clamp(pixels, -WHEEL.maxPixels, WHEEL.maxPixels) / WHEEL.pixelsPerEFold);
  viewport.zoom(factor, viewport.getStagePoint(event));
}

/**
 * @param {Editor} editor
 * @param {KeyboardEvent} event
 */
function handleKeyDown(editor, event) {
  if (!editor.root.isConnected) return;
  if (!activeEditor.root.isConnected) activate(editor);
  const shortcut = getShortcutName(event);
  if (activeEditor !== editor || isKeyForOtherElement(editor, event, shortcut)) return;
  const action = editor.actions.find(({ key }) => key === shortcut);
  if (shortcut === " ") isSpacePressed = true;
  else if (shortcut === "Enter" && editor.vertices.length) editor.closePolygon();
  else if (shortcut === "Delete" && editor.vertices.length) editor.vertices.pop();
  else if (!action) return;
  else if (!(event.repeat && action.accepts)) action.run(); // a held key must not accept unseen images
  event.preventDefault();
  event.stopImmediatePropagation();
  editor.requestRender();
}

/**
 * A text field keeps every key except the Alt shortcuts. Another widget keeps the keys that operate it.
 * @param {Editor} editor
 * @param {KeyboardEvent} event
 * @param {string} shortcut
 */
function isKeyForOtherElement(editor, event, shortcut) {
  const [target] = event.composedPath();
  if (!(target instanceof Element) || target === editor.viewport.stage) return false;
  if (target.closest("[role=dialog]")) return true;
  if (target.closest("input, textarea, [contenteditable]")) return !shortcut.startsWith("Alt+");
  return target.matches("button, a, summary, [role]") && WIDGET_KEYS.test(event.key) && !editor.root.matches(":hover");
}
