// The canvas's tools. Each turns a pointer press into a drag, or handles the press at once and returns nothing.

/** @import { Editor } from "./canvas.js" */
/** @import { Point, Shape } from "./types.js" */

import {
  computeDistance,
  computeMidpoint,
  containsPoint,
  createShape,
  getBounds,
  simplifyPath,
  translateShape,
} from "./geometry.js";

/**
 * @typedef {object} Drag
 * @property {(point: Point, event: PointerEvent) => void} move
 * @property {(point: Point) => void} release
 * @property {() => void} [redraw] Restores the drag's own drawing after a repaint.
 *
 * @typedef {object} Tool
 * @property {string} title
 * @property {string} key
 * @property {string} icon
 * @property {(editor: Editor, start: Point, event: PointerEvent) => Drag | void} press
 * @property {boolean} [hasBrushCursor]
 */

// Distances in CSS pixels.
const HANDLE_HIT_RADIUS = 8;
const SIMPLIFICATION_TOLERANCE = 0.4;
export const DRAG_THRESHOLD = 3;

/**
 * @param {Editor} editor
 * @param {Point} start
 * @param {boolean} isEraser
 * @returns {Drag}
 */
function startStroke(editor, start, isEraser) {
  const radius = Math.round(editor.brushRadius * 100) / 100;
  const path = [start];
  const createStroke = (/** @type {Point[]} */ points) =>
    isEraser ? createShape("stroke", "erase", points, radius) : editor.createLabel("stroke", points, radius);
  editor.renderer.drawLabel(createStroke(path));
  return {
    move(point) {
      path.push(point);
      editor.renderer.drawLabel(createStroke(path.slice(-2)));
    },
    redraw: () => editor.renderer.drawLabel(createStroke(path)),
    release() {
      editor.putShapes([createStroke(simplifyPath(path, SIMPLIFICATION_TOLERANCE / editor.viewport.scale))]);
    },
  };
}

/** @type {Tool["press"]} */
function startBox(editor, start) {
  const { viewport } = editor;
  const createBox = (/** @type {Point} */ end) =>
    editor.createLabel("box", [viewport.clampToImage(start), viewport.clampToImage(end)]);
  return {
    move(point) {
      editor.draft = createBox(point);
    },
    release(point) {
      editor.draft = null;
      const box = createBox(point);
      const [left, top, right, bottom] = getBounds(box);
      if (Math.min(right - left, bottom - top) * viewport.scale >= DRAG_THRESHOLD) editor.addAndSelect(box);
    },
  };
}

/** @type {Tool["press"]} */
function addPolygonVertex(editor, start) {
  const { vertices, viewport } = editor;
  const point = viewport.clampToImage(start);
  const isNear = (/** @type {Point | undefined} */ vertex) =>
    vertex && viewport.computeScreenDistance(vertex, point) < HANDLE_HIT_RADIUS;
  // A press on the first vertex, or a second press on the last one (a double click), closes the polygon.
  if (vertices.length >= 3 && (isNear(vertices[0]) || isNear(vertices.at(-1)))) editor.closePolygon();
  else if (!isNear(vertices.at(-1))) vertices.push(point);
}

/** @type {Tool["press"]} */
function startSelection(editor, start, event) {
  const { viewport } = editor;
  const handle = editor
    .getHandles()
    .find(({ position }) => viewport.computeScreenDistance(position, start) < HANDLE_HIT_RADIUS);
  if (handle?.remove && event.altKey) return editor.putShapes([handle.remove()]);
  if (handle) return startTransform(editor, start, (point) => [handle.moveTo(point)]);

  const hit = editor.findShapeAt(start);
  if (event.shiftKey) return startMarquee(editor, start, hit);
  if (!hit) return startPan(editor, event, () => editor.selectShapes([]));
  if (!editor.selection.has(hit.id)) editor.selectShapes([hit.id]);
  const shapes = editor.getSelectedShapes();
  return startTransform(editor, start, ([x, y]) =>
    shapes.map((shape) => translateShape(shape, [x - start[0], y - start[1]])),
  );
}

/**
 * @param {Editor} editor
 * @param {Point} start
 * @param {(point: Point) => Shape[]} transform Returns the shapes for a pointer position.
 * @returns {Drag}
 */
function startTransform(editor, start, transform) {
  return {
    move(point) {
      if (editor.draggedShapes.length || editor.viewport.computeScreenDistance(start, point) >= DRAG_THRESHOLD) {
        editor.draggedShapes = transform(point);
      }
    },
    release() {
      if (editor.draggedShapes.length) editor.putShapes(editor.draggedShapes.splice(0));
    },
  };
}

/**
 * A click toggles `hit` in the selection. A drag adds the shapes whose centers it encloses.
 * @param {Editor} editor
 * @param {Point} start
 * @param {Shape | undefined} hit
 * @returns {Drag}
 */
function startMarquee(editor, start, hit) {
  return {
    move(point) {
      editor.draft = createShape("box", "", [start, point]);
    },
    release(point) {
      editor.draft = null;
      const selection = new Set(editor.selection);
      if (editor.viewport.computeScreenDistance(start, point) >= DRAG_THRESHOLD) {
        const marquee = createShape("box", "", [start, point]);
        for (const shape of editor.getSelectableShapes()) {
          const [left, top, right, bottom] = getBounds(shape);
          if (containsPoint(marquee, computeMidpoint([left, top], [right, bottom]))) selection.add(shape.id);
        }
      } else if (hit && !selection.delete(hit.id)) selection.add(hit.id);
      editor.selectShapes(selection);
    },
  };
}

/**
 * @param {Editor} editor
 * @param {PointerEvent} pressEvent
 * @param {() => void} [onClick] Called if the pointer is released without having moved.
 * @returns {Drag}
 */
export function startPan({ viewport }, pressEvent, onClick) {
  let previous = viewport.getStagePoint(pressEvent);
  let hasMoved = false;
  return {
    move(_, event) {
      const current = viewport.getStagePoint(event);
      hasMoved ||= computeDistance(previous, current) >= DRAG_THRESHOLD;
      if (!hasMoved) return;
      viewport.pan(current[0] - previous[0], current[1] - previous[1]);
      previous = current;
    },
    release() {
      if (!hasMoved) onClick?.();
    },
  };
}

/** @type {Record<string, Tool>} */
export const TOOLS = {
  select: { title: "Select", key: "V", icon: "M6 3l12 9-5.5 1.2L10 19z", press: startSelection },
  brush: {
    title: "Brush",
    key: "B",
    icon: "M20 4l-9.5 9.5M4 20c4 0 7-1 7-4a2.5 2.5 0 0 0-5 0c0 2-1 3-2 4z",
    press: (editor, start) => startStroke(editor, start, false),
    hasBrushCursor: true,
  },
  eraser: {
    title: "Eraser",
    key: "E",
    icon: "M9 19l-5-5L14 4l6 6-9 9zM9 9l6 6M9 19h11",
    press: (editor, start) => startStroke(editor, start, true),
    hasBrushCursor: true,
  },
  box: { title: "Box", key: "R", icon: "M4 6h16v12H4z", press: startBox },
  polygon: { title: "Polygon", key: "P", icon: "M4 10l8-6 8 5-3 11-11-2z", press: addPolygonVertex },
  pick: {
    title: "Pick",
    key: "K",
    icon: "M12 3v6M12 15v6M3 12h6M15 12h6",
    press: (editor, start, event) => startPan(editor, event, () => editor.pickPoint(start)),
  },
};
