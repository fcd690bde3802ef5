// The image and its overlays: <img> elements that one CSS transform moves.

/** @import { ImageSource } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */

import { createElement } from "./dom.js";

const PIXELATED_MIN_SCALE = 4;
const MAX_UPSAMPLING = 1.2; // beyond this, the detail image is loaded

export class ImageLayers {
  #container;
  #viewport;
  /** @type {ImageSource} */
  #source = { url: "", detail_url: "", url_long_side: 0 };
  /** @type {Map<string, HTMLImageElement>} */
  #overlays = new Map();
  /** @type {Map<HTMLImageElement, string>} */
  #requestedUrls = new Map();

  /**
   * @param {HTMLElement} container
   * @param {Viewport} viewport
   */
  constructor(container, viewport) {
    this.#container = container;
    this.#viewport = viewport;
    this.image = container.appendChild(createElement("img", { alt: "" }));
  }

  /**
   * @param {ImageSource} source
   * @param {boolean} isSameItem If false, the layers are cleared, so that no old image shows under new labels.
   */
  setImage(source, isSameItem) {
    if (source.url === this.#source.url) return;
    this.#source = source;
    if (!isSameItem) {
      for (const layer of this.#container.children) layer.removeAttribute("src");
      this.#requestedUrls.clear();
    }
    this.#load(this.image, source.url);
  }

  /** @param {Record<string, string>} urls By name. The other overlays are hidden. */
  setOverlays(urls) {
    for (const name of Object.keys(urls)) {
      if (this.#overlays.has(name)) continue;
      this.#overlays.set(name, this.#container.appendChild(createElement("img", { alt: "", name })));
    }
    for (const [name, overlay] of this.#overlays) {
      overlay.hidden = !urls[name];
      if (urls[name]) this.#load(overlay, urls[name]);
    }
  }

  applyViewport() {
    const { scale, x, y, size, isFitted } = this.#viewport;
    Object.assign(this.#container.style, {
      width: `${size[0] * scale}px`,
      height: `${size[1] * scale}px`,
      transform: `translate(${x}px, ${y}px)`,
    });
    this.image.style.imageRendering = scale >= PIXELATED_MIN_SCALE ? "pixelated" : "";
    const { detail_url, url_long_side } = this.#source;
    const needsDetail = Math.max(...size) * scale * devicePixelRatio > MAX_UPSAMPLING * url_long_side;
    if (detail_url && needsDetail && !isFitted) this.#load(this.image, detail_url);
  }

  /**
   * Decode `url` before showing it in `layer`, to avoid flicker.
   * @param {HTMLImageElement} layer
   * @param {string} url
   */
  async #load(layer, url) {
    if (this.#requestedUrls.get(layer) === url) return;
    this.#requestedUrls.set(layer, url);
    try {
      await createElement("img", { src: url }).decode();
      if (this.#requestedUrls.get(layer) === url) layer.src = url;
    } catch {
      if (this.#requestedUrls.get(layer) === url) this.#requestedUrls.delete(layer);
    }
  }
}
