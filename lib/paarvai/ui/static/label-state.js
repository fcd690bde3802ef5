// Label operations, and the pure functions that apply them and the server's changes to an item's labels.

/** @import { LabelChanges, Labels, LabelState, Operation, Shape } from "./types.js" */

/** @type {LabelState} */
export const UNLOADED_STATE = { revision: -1, shapes: [], marks: {}, can_undo: false, can_redo: false };

/**
 * Return only the fields that the server stores. Only text has a class.
 * @param {Shape} shape
 * @returns {Shape}
 */
export function packShape({ kind, label, points, radius, text, id, beneath, category }) {
  return { kind, label, points, radius, text, id, beneath, ...(category && label === "text" ? { category } : {}) };
}

/**
 * @param {Shape} shape
 * @param {string} [model] The model whose suggestion this is. Without one, the origin is "drawn".
 * @returns {Operation}
 */
export function createPutOperation(shape, model) {
  const provenance = model === undefined ? { origin: "drawn" } : { origin: "accepted", model };
  return { verb: "put", target: shape.id, value: packShape(shape), ...provenance };
}

/**
 * @param {Pick<Shape, "id">} shape
 * @returns {Operation}
 */
export function createDeleteOperation(shape) {
  return { verb: "delete", target: shape.id };
}

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {Operation}
 */
export function createMarkOperation(name, value) {
  return { verb: "mark", target: name, value };
}

/**
 * Return the operations that save new or edited shapes.
 *
 * A put keeps a shape's position in the painting order, where later eraser strokes cover it. So a shape whose
 * points changed is deleted first, which places it on top.
 * @param {Shape[]} shapes
 * @param {Shape[]} existingShapes
 * @param {string} model Recorded for the shapes that were suggestions.
 */
export function createEditOperations(shapes, existingShapes, model) {
  const existingPoints = new Map(existingShapes.map((shape) => [shape.id, shape.points]));
  return shapes.flatMap((shape) => {
    const put = createPutOperation(shape, shape.isSuggestion ? model : undefined);
    const hasMoved = (existingPoints.get(shape.id) ?? shape.points) !== shape.points;
    return hasMoved ? [createDeleteOperation(shape), put] : [put];
  });
}

/**
 * Apply operations as the server will. Undo and redo are skipped, since only the server has the history.
 * @param {Labels} labels
 * @param {Operation[]} operations
 * @returns {Labels}
 */
export function applyOperations(labels, operations) {
  if (!operations.length) return { shapes: labels.shapes, marks: labels.marks };
  const shapes = new Map(labels.shapes.map((shape) => [shape.id, shape]));
  const marks = { ...labels.marks };
  for (const { verb, target = "", value, origin, model } of operations) {
    if (verb === "put") shapes.set(target, { .../** @type {Shape} */ (value), origin, model });
    else if (verb === "delete") shapes.delete(target);
    else if (verb === "mark") marks[target] = value;
  }
  return { shapes: [...shapes.values()], marks };
}

/**
 * Return `state` advanced by `changes`, `state` itself if it is as new, or null if revisions between them are missing.
 * @param {LabelState} state
 * @param {LabelChanges} changes
 * @returns {LabelState | null}
 */
export function mergeChanges(state, changes) {
  const { base_revision, revision, removed_ids, can_undo, can_redo } = changes;
  if (revision <= state.revision) return state;
  if (base_revision > Math.max(state.revision, 0)) return null;
  const base = base_revision ? state : UNLOADED_STATE;
  const outdatedIds = new Set([...removed_ids, ...changes.shapes.map((shape) => shape.id)]);
  const shapes = [...base.shapes.filter((shape) => !outdatedIds.has(shape.id)), ...changes.shapes];
  shapes.sort((first, second) => (first.z_index ?? 0) - (second.z_index ?? 0));
  return { revision, shapes, marks: { ...base.marks, ...changes.marks }, can_undo, can_redo };
}
