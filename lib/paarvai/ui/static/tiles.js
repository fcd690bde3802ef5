// A grid of captioned images. A click sends the tile's name to the page.

/** @import { MountArguments } from "./types.js" */

import { createButton, createElement, queryElement } from "./dom.js";

/** @typedef {{name: string, url: string, title: string, detail: string}} Tile */

function createTile() {
  const caption = createElement("span", {}, createElement("b"), createElement("small"));
  return createButton({}, createElement("img", { alt: "" }), caption);
}

/** @param {MountArguments<{tiles: Tile[], columns: number, height: string, current: string}>} component */
export function mount({ parentElement, data, setTriggerValue }) {
  const grid = queryElement(parentElement, ".tiles");
  grid.style.setProperty("--columns", String(data.columns));
  grid.style.setProperty("--height", data.height);
  while (grid.children.length > data.tiles.length) grid.lastChild?.remove();
  for (const [index, { name, url, title, detail }] of data.tiles.entries()) {
    // Elements are reused, so that the old image stays until the new one has loaded.
    const tile = grid.children[index] ?? grid.appendChild(createTile());
    const onclick = () => setTriggerValue("picked", name);
    Object.assign(tile, { name, title, onclick, ariaCurrent: String(name === data.current) });
    queryElement(tile, "img", HTMLImageElement).src = url;
    queryElement(tile, "b").textContent = title;
    queryElement(tile, "small").textContent = detail;
  }
}
