// Draws shapes on four stacked canvases: label fills (translucent as a whole, since a mask has one class per pixel),
// label outlines, hints (suggestions and guides), and the cursor with the selection. Appended shapes are drawn
// incrementally, so a new stroke does not repaint the others.

/** @import { Handle } from "./geometry.js" */
/** @import { Point, Shape } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */

import { getBounds, getOutline } from "./geometry.js";

/**
 * @typedef {object} Style
 * @property {Record<string, string>} colorsById
 * @property {Record<string, string>} colorsByLabel By "label/category".
 * @property {string} defaultColor
 * @property {"text" | "label" | ""} captionField
 * @property {string} font
 */

const DEFERRED_REPAINT_MIN_SHAPE_COUNT = 300; // with this many, repainting waits until zooming pauses
const REPAINT_DELAY_MS = 90;
// Sizes in CSS pixels.
const OUTLINE_WIDTH = 1.6;
const HALO_WIDTH = 3;
const DASH_PATTERN = [5, 6];
const HANDLE_RADII = { vertex: 5, draft: 4, midpoint: 3 };
const CAPTION = { height: 16, baseline: 5, padding: 3, maxOverhang: 10 };

export class ShapeRenderer {
  /** @type {Style} */
  #style = { colorsById: {}, colorsByLabel: {}, defaultColor: "", captionField: "", font: "" };
  /** @type {Shape[]} */
  #labels = [];
  /** @type {Shape[]} */
  #hints = [];
  #paintedSignature = "";
  #paintedTransform = { scale: 1, x: 0, y: 0 };
  #repaintTimer = 0;
  #viewport;
  #contexts;

  /** @param {Viewport} viewport */
  constructor(viewport) {
    const [fills, outlines, hints, cursor] = [...viewport.stage.querySelectorAll("canvas")].map(
      (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")),
    );
    this.#contexts = { fills, outlines, hints, cursor };
    this.#viewport = viewport;
  }

  /**
   * @param {Shape[]} labels In painting order.
   * @param {Shape[]} hints
   * @param {Style} style
   */
  render(labels = this.#labels, hints = this.#hints, style = this.#style) {
    const { scale, x, y, stage } = this.#viewport;
    const contexts = this.#contexts;
    const signature = JSON.stringify([scale, x, y, stage.clientWidth, stage.clientHeight, style]);
    const isUnchanged = signature === this.#paintedSignature;
    this.#style = style;

    const labelStart = isUnchanged && startsWith(labels, this.#labels) ? this.#labels.length : -1;
    if (labelStart < 0) this.#clear(contexts.fills, contexts.outlines);
    for (const shape of labels.slice(Math.max(labelStart, 0))) this.drawLabel(shape);

    const hintStart = isUnchanged && startsWith(hints, this.#hints) ? this.#hints.length : -1;
    if (hintStart < 0) this.#clear(contexts.hints);
    for (const shape of hints.slice(Math.max(hintStart, 0))) this.#drawCaptionedOutline(contexts.hints, shape);

    [this.#labels, this.#hints] = [labels, hints];
    [this.#paintedSignature, this.#paintedTransform] = [signature, { scale, x, y }];
  }

  applyViewport() {
    clearTimeout(this.#repaintTimer);
    if (this.#labels.length + this.#hints.length < DEFERRED_REPAINT_MIN_SHAPE_COUNT) return this.render();
    const { scale, x, y } = this.#viewport;
    const painted = this.#paintedTransform;
    const ratio = scale / painted.scale;
    const { fills, outlines, hints } = this.#contexts;
    for (const { canvas } of [fills, outlines, hints]) {
      canvas.style.transform = `translate(${x - ratio * painted.x}px, ${y - ratio * painted.y}px) scale(${ratio})`;
    }
    this.#repaintTimer = setTimeout(() => this.render(), REPAINT_DELAY_MS);
  }

  /**
   * Draw one label over the others, by the rules of `paarvai.imaging.raster`. The brush draws its segments with this.
   * @param {Shape} shape
   */
  drawLabel(shape) {
    const { fills, outlines } = this.#contexts;
    const path = createPath(shape);
    const isEraser = shape.label === "erase";
    for (const context of isEraser ? [fills, outlines] : [fills]) {
      if (isEraser) context.globalCompositeOperation = "destination-out";
      else if (shape.beneath) context.globalCompositeOperation = "destination-over";
      context.fillStyle = context.strokeStyle = this.#getColor(shape);
      context.lineWidth = 2 * shape.radius;
      if (shape.kind === "stroke") context.stroke(path);
      else context.fill(path, "evenodd");
      context.globalCompositeOperation = "source-over";
    }
    if (shape.kind !== "stroke") this.#drawCaptionedOutline(outlines, shape);
  }

  /** @param {{selected: Shape[], handles: Handle[], draft: Shape | null, brush: {center: Point, radius: number} | null}} state */
  renderCursor({ selected, handles, draft, brush }) {
    const context = this.#contexts.cursor;
    this.#clear(context);
    for (const shape of selected) this.#drawOutline(context, createPath(shape), "#fff");
    for (const { position, isMidpoint } of handles) {
      this.#drawHandle(position, isMidpoint ? HANDLE_RADII.midpoint : HANDLE_RADII.vertex, selected[0]);
    }
    if (draft) this.#drawOutline(context, createPath(draft), this.#getColor(draft));
    if (draft?.kind === "polygon") {
      for (const position of getOutline(draft)) this.#drawHandle(position, HANDLE_RADII.draft, draft);
    }
    if (brush) {
      const circle = new Path2D();
      circle.arc(...brush.center, brush.radius, 0, 2 * Math.PI);
      this.#drawOutline(context, circle, "#fff");
    }
  }

  /** @param {Shape} shape */
  #getColor(shape) {
    const { colorsById, colorsByLabel, defaultColor } = this.#style;
    return colorsById[shape.id] ?? colorsByLabel[`${shape.label}/${shape.category ?? ""}`] ?? defaultColor;
  }

  /** @param {...CanvasRenderingContext2D} contexts */
  #clear(...contexts) {
    const { scale, x, y, stage } = this.#viewport;
    const ratio = devicePixelRatio;
    const [width, height] = [Math.round(stage.clientWidth * ratio), Math.round(stage.clientHeight * ratio)];
    for (const context of contexts) {
      const { canvas } = context;
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      canvas.style.transform = "";
      context.reset();
      context.setTransform(scale * ratio, 0, 0, scale * ratio, x * ratio, y * ratio);
      context.lineCap = context.lineJoin = "round";
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Shape} shape
   */
  #drawCaptionedOutline(context, shape) {
    this.#drawOutline(context, createPath(shape), this.#getColor(shape), shape.isSuggestion);
    const field = shape.isGuide ? "text" : this.#style.captionField;
    if (field && shape[field]) this.#drawCaption(context, shape, shape[field]);
  }

  /**
   * Stroke `path` over a dark halo, which keeps it visible on any image.
   * @param {CanvasRenderingContext2D} context
   * @param {Path2D} path
   * @param {string} color
   */
  #drawOutline(context, path, color, isDashed = false) {
    const { scale } = this.#viewport;
    context.setLineDash(isDashed ? DASH_PATTERN.map((length) => length / scale) : []);
    Object.assign(context, { lineWidth: HALO_WIDTH / scale, strokeStyle: "#0007" }).stroke(path);
    Object.assign(context, { lineWidth: OUTLINE_WIDTH / scale, strokeStyle: color }).stroke(path);
    context.setLineDash([]);
  }

  /**
   * @param {Point} position
   * @param {number} radius
   * @param {Shape} shape
   */
  #drawHandle(position, radius, shape) {
    const context = this.#contexts.cursor;
    const { scale } = this.#viewport;
    context.beginPath();
    context.arc(...position, radius / scale, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: "#fff", strokeStyle: this.#getColor(shape), lineWidth: 2 / scale });
    context.fill();
    context.stroke();
  }

  /**
   * Draw `caption` above `shape`, unless it is wider than the shape at this zoom.
   * A suggestion's is also omitted if it is taller, since on a dense page it would hide the line above.
   * @param {CanvasRenderingContext2D} context
   * @param {Shape} shape
   * @param {string} caption
   */
  #drawCaption(context, shape, caption) {
    const { scale } = this.#viewport;
    const [left, top, right, bottom] = getBounds(shape);
    if (shape.isSuggestion && (bottom - top) * scale < CAPTION.height) return;
    context.save();
    context.translate(left, top);
    context.scale(1 / scale, 1 / scale);
    context.font = `600 12px ${this.#style.font}`;
    const width = context.measureText(caption).width + 2 * CAPTION.padding;
    if (width <= (right - left) * scale + CAPTION.maxOverhang) {
      context.fillStyle = this.#getColor(shape);
      context.fillRect(-1, -CAPTION.height - 1, width, CAPTION.height);
      context.fillStyle = "#10151c";
      context.fillText(caption, CAPTION.padding - 1, -CAPTION.baseline);
    }
    context.restore();
  }
}

/**
 * Return whether `shapes` begins with shapes that look like those of `prefix`.
 * @param {Shape[]} shapes
 * @param {Shape[]} prefix
 */
function startsWith(shapes, prefix) {
  const fields = /** @type {const} */ (["id", "points", "label", "category", "text", "radius", "beneath"]);
  if (shapes.length < prefix.length) return false;
  return prefix.every((old, index) => old === shapes[index] || fields.every((key) => old[key] === shapes[index][key]));
}

/** @param {Shape} shape */
function createPath(shape) {
  const path = new Path2D();
  const outline = getOutline(shape);
  path.moveTo(outline[0][0] + 0.001, outline[0][1]); // a zero-length stroke would not be drawn as a dot
  for (const [x, y] of outline) path.lineTo(x, y);
  if (shape.kind !== "stroke") path.closePath();
  return path;
}
