// Pure functions on line outlines.

/** @import { Outline } from "./tamil-types.js" */
/** @import { Point } from "./types.js" */

import { computeMidpoint } from "./geometry.js";

/**
 * @param {Point} start
 * @param {Point} end
 * @param {number} fraction
 * @returns {Point}
 */
function interpolate([x0, y0], [x1, y1], fraction) {
  return [x0 + (x1 - x0) * fraction, y0 + (y1 - y0) * fraction];
}

/**
 * @param {Point[]} points
 * @param {number} angle In radians.
 * @returns {Point[]}
 */
function rotatePoints(points, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return points.map(([x, y]) => [x * cos - y * sin, x * sin + y * cos]);
}

/**
 * Return the reading direction in radians.
 * @param {Outline} outline
 */
function computeAngle([[x0, y0], [x1, y1]]) {
  return Math.atan2(y1 - y0, x1 - x0);
}

/** @param {Outline} outline */
export function computeCenter(outline) {
  return computeMidpoint(outline[0], outline[2]).map(Math.round);
}

/**
 * Round to 0.1 pixel.
 * @param {Outline} outline
 * @returns {Outline}
 */
export function roundOutline(outline) {
  return outline.map(([x, y]) => [Math.round(x * 10) / 10 || 0, Math.round(y * 10) / 10 || 0]);
}

/**
 * @param {Outline} outline
 * @param {number} fraction Where to cut, from 0 to 1 along the line.
 * @returns {[Outline, Outline]}
 */
export function splitOutline([topLeft, topRight, bottomRight, bottomLeft], fraction) {
  const [top, bottom] = [interpolate(topLeft, topRight, fraction), interpolate(bottomLeft, bottomRight, fraction)];
  return [
    [topLeft, top, bottom, bottomLeft],
    [top, topRight, bottomRight, bottom],
  ];
}

/**
 * Return the axis-aligned bounding box of `points`.
 * @param {Point[]} points
 * @returns {Outline}
 */
export function computeBoundingOutline(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/**
 * Return the smallest rectangle around `outlines` that has the direction of the first.
 * @param {Outline[]} outlines
 */
export function encloseOutlines(outlines) {
  const angle = computeAngle(outlines[0]);
  return rotatePoints(computeBoundingOutline(rotatePoints(outlines.flat(), -angle)), angle);
}

/**
 * Reorder the corners of a drawn `box` to the reading direction of `reference`, since the page may be rotated.
 * @param {Outline} box
 * @param {Outline} [reference]
 */
export function orientOutline(box, reference) {
  const quarterTurns = reference ? Math.round(computeAngle(reference) / (Math.PI / 2)) + 4 : 0;
  return box.map((_, index) => box[(index + quarterTurns) % 4]);
}
