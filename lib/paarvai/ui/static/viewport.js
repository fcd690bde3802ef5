// Zoom and pan. A stage point (CSS pixels) is `scale` × an image point + (`x`, `y`).

/** @import { Point } from "./types.js" */

import { clamp, computeDistance, computeMidpoint } from "./geometry.js";

const FIT_MARGIN = 8;
const MIN_SCALE = 1e-4;
const MAX_SCALE = 40;

export class Viewport {
  scale = 1;
  x = 0;
  y = 0;
  /** @type {Point} The image's width and height. */
  size = [1, 1];
  /** Until the user pans or zooms, the image is fitted again whenever the stage is resized. */
  isFitted = true;
  #onChange;

  /**
   * @param {HTMLElement} stage
   * @param {() => void} onChange
   */
  constructor(stage, onChange) {
    this.stage = stage;
    this.#onChange = onChange;
  }

  get fitScale() {
    const [width, height] = this.size;
    const { clientWidth, clientHeight } = this.stage;
    const scale = Math.min((clientWidth - 2 * FIT_MARGIN) / width, (clientHeight - 2 * FIT_MARGIN) / height);
    return Math.max(MIN_SCALE, scale);
  }

  fit() {
    this.scale = this.fitScale;
    this.x = (this.stage.clientWidth - this.size[0] * this.scale) / 2;
    this.y = (this.stage.clientHeight - this.size[1] * this.scale) / 2;
    this.isFitted = true;
    this.#onChange();
  }

  /**
   * @param {number} factor
   * @param {Point} center The stage point that stays fixed.
   */
  zoom(factor, [x, y] = [this.stage.clientWidth / 2, this.stage.clientHeight / 2]) {
    const scale = clamp(this.scale * factor, this.fitScale / 2, MAX_SCALE);
    const ratio = scale / this.scale;
    this.scale = scale;
    this.pan((x - this.x) * (1 - ratio), (y - this.y) * (1 - ratio));
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.isFitted = false;
    this.#onChange();
  }

  /**
   * Follow a finger from `start` to `end`, in stage points. With a second finger at `anchor`, also zoom.
   * @param {Point} start
   * @param {Point} end
   * @param {Point} [anchor]
   */
  followTouch(start, end, anchor) {
    const [before, after] = [start, end].map((point) => computeMidpoint(point, anchor ?? point));
    this.pan(after[0] - before[0], after[1] - before[1]);
    if (anchor) this.zoom(computeDistance(end, anchor) / (computeDistance(start, anchor) || 1), after);
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  getStagePoint(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  getImagePoint(event) {
    const [x, y] = this.getStagePoint(event);
    return [(x - this.x) / this.scale, (y - this.y) / this.scale];
  }

  /**
   * @param {Point} point
   * @returns {Point}
   */
  clampToImage([x, y]) {
    return [clamp(x, 0, this.size[0]), clamp(y, 0, this.size[1])];
  }

  /**
   * Return the distance between two image points, in CSS pixels.
   * @param {Point} first
   * @param {Point} second
   */
  computeScreenDistance(first, second) {
    return computeDistance(first, second) * this.scale;
  }
}
