// Geometry of packed shapes. Coordinates are pixels of the full-size image.

/** @import { Bounds, Point, Shape } from "./types.js" */

import { generateId } from "./ids.js";

/**
 * A control point of a selected shape.
 * @typedef {object} Handle
 * @property {Point} position
 * @property {(destination: Point) => Shape} moveTo
 * @property {() => Shape} [remove] Deletes the vertex, unless the shape needs it.
 * @property {boolean} [isMidpoint] Dragging a midpoint inserts a vertex.
 */

const MAX_CACHED_SHAPE_COUNT = 20_000;

/** @type {Map<string, Point[]>} */
const parsedPoints = new Map();

/** @param {Shape} shape */
export function getPoints(shape) {
  let points = parsedPoints.get(shape.points);
  if (!points) {
    const values = shape.points.split(" ").map(Number);
    points = Array.from({ length: values.length / 2 }, (_, index) => [values[2 * index], values[2 * index + 1]]);
    if (parsedPoints.size > MAX_CACHED_SHAPE_COUNT) parsedPoints.clear();
    parsedPoints.set(shape.points, points);
  }
  return points;
}

/**
 * Return a copy of `shape` with `points`, rounded to hundredths as the server stores them.
 * @param {Shape} shape
 * @param {Point[]} points
 * @returns {Shape}
 */
export function replacePoints(shape, points) {
  const values = points.flat().map((value) => Math.round(value * 100) / 100);
  return { ...shape, points: values.join(" ") };
}

/**
 * @param {string} kind "box", "polygon" or "stroke".
 * @param {string} label
 * @param {Point[]} points
 */
export function createShape(kind, label, points, radius = 0) {
  return replacePoints({ kind, label, points: "", radius, text: "", id: generateId(), beneath: false }, points);
}

/**
 * @param {Shape} shape
 * @param {Point} offset
 */
export function translateShape(shape, [dx, dy]) {
  /** @type {Point[]} */
  const points = getPoints(shape).map(([x, y]) => [x + dx, y + dy]);
  return replacePoints(shape, points);
}

/**
 * Return a polygon's vertices, a box's four corners, or a stroke's path.
 * @param {Shape} shape
 * @returns {Point[]}
 */
export function getOutline(shape) {
  const points = getPoints(shape);
  if (shape.kind !== "box") return points;
  const [[x0, y0], [x1, y1]] = points;
  return [points[0], [x1, y0], points[1], [x0, y1]];
}

/**
 * @param {Shape} shape
 * @returns {Bounds}
 */
export function getBounds(shape) {
  const xs = getPoints(shape).map(([x]) => x);
  const ys = getPoints(shape).map(([, y]) => y);
  const { radius } = shape;
  return [Math.min(...xs) - radius, Math.min(...ys) - radius, Math.max(...xs) + radius, Math.max(...ys) + radius];
}

/**
 * @param {number} value
 * @param {number} minimum
 * @param {number} maximum
 */
export function clamp(value, minimum, maximum) {
  return Math.max(minimum, Math.min(maximum, value));
}

/**
 * @param {Point} first
 * @param {Point} second
 */
export function computeDistance([x0, y0], [x1, y1]) {
  return Math.hypot(x1 - x0, y1 - y0);
}

/**
 * @param {Point} first
 * @param {Point} second
 * @returns {Point}
 */
export function computeMidpoint([x0, y0], [x1, y1]) {
  return [(x0 + x1) / 2, (y0 + y1) / 2];
}

/**
 * @param {Point} point
 * @param {Point} start
 * @param {Point} end
 */
function computeSegmentDistance(point, [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const fraction = clamp(((point[0] - x0) * dx + (point[1] - y0) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return computeDistance(point, [x0 + fraction * dx, y0 + fraction * dy]);
}

/**
 * Return whether `point` lies in `shape` (even-odd rule) or within `tolerance` pixels of it.
 * @param {Shape} shape
 * @param {Point} point
 */
export function containsPoint(shape, point, tolerance = 0) {
  const outline = getOutline(shape);
  if (shape.kind === "stroke") {
    const radius = shape.radius + tolerance;
    return outline.some((end, index) => computeSegmentDistance(point, outline[index - 1] ?? end, end) <= radius);
  }
  const [x, y] = point;
  let isInside = false;
  for (const [index, [x0, y0]] of outline.entries()) {
    const [x1, y1] = outline[(index + 1) % outline.length];
    if (computeSegmentDistance(point, [x0, y0], [x1, y1]) <= tolerance) return true;
    if (y0 <= y !== y1 <= y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) isInside = !isInside;
  }
  return isInside;
}

/**
 * Return the shape that is visible at `point`: the newest drawn one, else the oldest `beneath` or suggested one.
 * @param {Shape[]} shapes In painting order. An eraser stroke hides the shapes before it.
 * @param {Point} point
 * @param {number} tolerance
 * @returns {Shape | undefined}
 */
export function findVisibleShape(shapes, point, tolerance) {
  const hits = shapes.filter((shape) => containsPoint(shape, point, tolerance));
  const unerased = hits.slice(hits.findLastIndex((shape) => shape.label === "erase") + 1);
  return unerased.findLast((shape) => !shape.beneath && !shape.isSuggestion) ?? unerased[0];
}

/**
 * Ramer–Douglas–Peucker: return a subset of `path` that stays within `tolerance` pixels of it.
 * @param {Point[]} path
 * @param {number} tolerance
 */
export function simplifyPath(path, tolerance) {
  const keptIndices = new Set([0, path.length - 1]);
  const spans = [[0, path.length - 1]];
  for (const [first, last] of spans) {
    let [farthestIndex, maxDistance] = [0, tolerance];
    for (let index = first + 1; index < last; index++) {
      const distance = computeSegmentDistance(path[index], path[first], path[last]);
      if (distance > maxDistance) [farthestIndex, maxDistance] = [index, distance];
    }
    if (farthestIndex) {
      keptIndices.add(farthestIndex);
      spans.push([first, farthestIndex], [farthestIndex, last]);
    }
  }
  return path.filter((_, index) => keptIndices.has(index));
}

/**
 * @param {Shape} shape
 * @param {boolean} hasFixedCorners Whether vertices may only be moved, not inserted or removed.
 * @returns {Handle[]}
 */
export function getHandles(shape, hasFixedCorners) {
  const outline = getOutline(shape);
  if (shape.kind === "box") {
    return outline.map((position, index) => ({
      position,
      moveTo: (destination) => replacePoints(shape, [outline[(index + 2) % 4], destination]),
    }));
  }
  const canRemove = !hasFixedCorners && outline.length > (shape.kind === "polygon" ? 3 : 1);
  /** @type {Handle[]} */
  const vertices = outline.map((position, index) => ({
    position,
    moveTo: (destination) => replacePoints(shape, outline.with(index, destination)),
    remove: () => (canRemove ? replacePoints(shape, outline.toSpliced(index, 1)) : shape),
  }));
  if (shape.kind === "stroke" || hasFixedCorners) return vertices;
  /** @type {Handle[]} */
  const midpoints = outline.map((position, index) => ({
    position: computeMidpoint(position, outline[(index || outline.length) - 1]),
    isMidpoint: true,
    moveTo: (destination) => replacePoints(shape, outline.toSpliced(index, 0, destination)),
  }));
  return [...vertices, ...midpoints];
}
