// Pure functions that find the next glyph box in reading order, from the boxes' geometry alone.

/** @import { Shape } from "./types.js" */

import { getBounds } from "./geometry.js";

const MAX_SAME_LINE_OFFSET = 1.3; // x-heights between the centers of two glyphs on one line
const MIN_LINE_PITCH = 1.5; // x-heights

/**
 * @param {Shape} shape
 * @param {0 | 1} axis
 */
function getCenter(shape, axis) {
  const bounds = getBounds(shape);
  return (bounds[axis] + bounds[axis + 2]) / 2;
}

/**
 * Return the nearest of `shapes` after (1) or before (-1) `start` on its line.
 * @param {Shape[]} shapes
 * @param {Shape} start
 * @param {-1 | 1} direction
 * @param {number} xHeight In page pixels.
 */
export function findNeighborOnLine(shapes, start, direction, xHeight) {
  const [, top, , bottom] = getBounds(start);
  // A full stop is padded to the x-height, since it barely overlaps the letters of its line.
  const padding = Math.max(0, (xHeight - (bottom - top)) / 2);
  const getDistance = (/** @type {Shape} */ shape) => (getCenter(shape, 0) - getCenter(start, 0)) * direction;
  const isOnLine = (/** @type {Shape} */ shape) =>
    Math.min(bottom + padding, getBounds(shape)[3]) > Math.max(top - padding, getBounds(shape)[1]) &&
    Math.abs(getCenter(shape, 1) - getCenter(start, 1)) < MAX_SAME_LINE_OFFSET * xHeight;
  return shapes
    .filter((shape) => getDistance(shape) > 0 && isOnLine(shape))
    .sort((first, second) => getDistance(first) - getDistance(second))
    .at(0);
}

/**
 * Return the shape after (1) or before (-1) `start`, wrapping to the next line. Without `start`, the first or last.
 * @param {Shape[]} shapes
 * @param {Shape | undefined} start
 * @param {-1 | 1} direction
 * @param {number} xHeight In page pixels.
 */
export function findNextShape(shapes, start, direction, xHeight) {
  const neighbor = start && findNeighborOnLine(shapes, start, direction, xHeight);
  if (neighbor) return neighbor;
  const getDepth = (/** @type {Shape} */ shape) => getCenter(shape, 1) * direction;
  let candidate = shapes
    .filter((shape) => !start || getDepth(shape) > getDepth(start) + MIN_LINE_PITCH * xHeight)
    .sort((first, second) => getDepth(first) - getDepth(second))
    .at(0);
  while (candidate) {
    const previous = findNeighborOnLine(shapes, candidate, direction > 0 ? -1 : 1, xHeight);
    if (!previous) break;
    candidate = previous;
  }
  return candidate;
}
