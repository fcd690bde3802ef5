// Mounts one of the two glyph editors: the grid of similar glyphs, or the panel beside the canvas.

/** @import { GridData, PanelData } from "./tamil-types.js" */
/** @import { MountArguments } from "./types.js" */

import { queryElement } from "./dom.js";
import { GlyphGrid } from "./glyph-grid.js";
import { GlyphPanel } from "./glyph-panel.js";

/** @param {MountArguments<GridData | PanelData>} component */
export function mount({ parentElement, data, setTriggerValue }) {
  /** @type {HTMLElement & {grid?: GlyphGrid, panel?: GlyphPanel}} */
  const root = queryElement(parentElement, ".glyph-editor");
  root.style.height = data.height;
  if ("canvas_key" in data) {
    root.querySelector(".main")?.remove();
    root.panel ??= new GlyphPanel(queryElement(root, ".label-picker"), data);
    root.panel.update(data);
  } else {
    root.querySelector(".selected")?.remove();
    root.grid ??= new GlyphGrid(root, data);
    root.grid.update(data, setTriggerValue);
  }
  return () => {
    if (!root.isConnected) (root.panel ?? root.grid)?.close();
  };
}
