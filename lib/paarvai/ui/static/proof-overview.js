// The whole page beside its lines, with the blocks numbered. A click selects a line, and a drag adds one.

/** @import { Line, Outline, Page } from "./tamil-types.js" */
/** @import { Point } from "./types.js" */

import { clamp } from "./geometry.js";
import { groupBlocks } from "./proof-edits.js";
import { computeBoundingOutline, encloseOutlines } from "./proof-geometry.js";

const MIN_DRAG_DISTANCE = 6; // CSS pixels
const BADGE_RADIUS = 8; // CSS pixels

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function createSvgElement(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export class PageOverview {
  #svg;
  #image = createSvgElement("image");
  #shapes = createSvgElement("g");
  #draft = createSvgElement("polygon", { class: "drawn" });
  /** @type {Point} */
  #size = [1, 1];

  /**
   * @param {SVGSVGElement} svg
   * @param {(lineId: string) => void} onSelect
   * @param {(box: Outline) => void} onDraw
   */
  constructor(svg, onSelect, onDraw) {
    this.#svg = svg;
    const title = createSvgElement("title", {}, "Click a line, or drag around one that was missed");
    svg.append(title, this.#image, this.#shapes, this.#draft);
    svg.onpointerdown = (start) => {
      start.preventDefault();
      svg.setPointerCapture(start.pointerId);
      const lineId = /** @type {Element} */ (start.target).closest("[data-line]")?.getAttribute("data-line");
      const getBox = (/** @type {PointerEvent} */ end) =>
        computeBoundingOutline([this.#getPagePoint(start), this.#getPagePoint(end)]);
      svg.onpointermove = (end) => this.#draft.setAttribute("points", getBox(end).join(" "));
      svg.onpointerup = (end) => {
        svg.onpointermove = svg.onpointerup = null;
        this.#draft.removeAttribute("points");
        if (Math.min(Math.abs(end.x - start.x), Math.abs(end.y - start.y)) >= MIN_DRAG_DISTANCE) onDraw(getBox(end));
        else if (lineId) onSelect(lineId);
      };
    };
  }

  /**
   * @param {Page | undefined} page
   * @param {Line[]} lines Those on `page`.
   * @param {Line | undefined} currentLine
   * @param {boolean} showsBlocks
   */
  render(page, lines, currentLine, showsBlocks) {
    this.#svg.style.visibility = page ? "" : "hidden";
    if (!page) return;
    this.#size = page.size;
    const [width, height] = page.size;
    this.#svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    for (const [name, value] of Object.entries({ href: page.image_url, width, height })) {
      if (this.#image.getAttribute(name) !== String(value)) this.#image.setAttribute(name, String(value));
    }
    const outlines = lines.map((line) =>
      createSvgElement("polygon", {
        points: line.outline.join(" "),
        "data-line": line.id,
        "data-state": line.state,
        class: line === currentLine ? "current" : line.block.is_excluded ? "excluded" : "",
      }),
    );
    const blocks = showsBlocks ? groupBlocks(lines).map((blockLines, index) => this.#drawBlock(blockLines, index)) : [];
    this.#shapes.replaceChildren(...outlines, ...blocks);
  }

  /**
   * @param {Line[]} lines
   * @param {number} index
   */
  #drawBlock(lines, index) {
    const outline = encloseOutlines(lines.map((line) => line.outline));
    const [width, height] = this.#size;
    const scale = Math.max(width / (this.#svg.clientWidth || width), height / (this.#svg.clientHeight || height));
    const radius = BADGE_RADIUS * scale;
    const [x, y] = [clamp(outline[0][0] - radius, radius, width), clamp(outline[0][1] + radius / 2, radius, height)];
    return createSvgElement(
      "g",
      { class: lines[0].block.is_excluded ? "block excluded" : "block", "data-line": lines[0].id },
      createSvgElement("polygon", { points: outline.join(" ") }),
      createSvgElement("circle", { cx: x, cy: y, r: radius }),
      createSvgElement("text", { x, y, "font-size": 1.3 * radius }, String(index + 1)),
    );
  }

  /**
   * @param {PointerEvent} event
   * @returns {Point}
   */
  #getPagePoint(event) {
    const { x, y } = new DOMPoint(event.x, event.y).matrixTransform(this.#svg.getScreenCTM()?.inverse());
    return [clamp(x, 0, this.#size[0]), clamp(y, 0, this.#size[1])];
  }
}
