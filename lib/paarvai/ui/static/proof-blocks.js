// The header above each block of lines: its number, its kind, and the controls that move, merge or exclude it.

/** @import { Block, Line, LineEdit } from "./tamil-types.js" */

import { createButton, createElement, setText } from "./dom.js";
import { mergeBlocks, moveBlock, updateBlock } from "./proof-edits.js";

export class BlockHeader {
  #number = createElement("b");
  #kindSelect;
  #buttons;
  #isExcluded = false;

  /**
   * @param {Record<string, string>} titles The title of each block kind.
   * @param {(computeEdit: (lines: Line[], index: number) => LineEdit | null) => void} applyEdit At the block's first line.
   */
  constructor(titles, applyEdit) {
    const options = Object.entries(titles).map(([value, title]) => createElement("option", { value }, title));
    this.#kindSelect = createElement("select", { ariaLabel: "Kind of block" }, ...options);
    this.#kindSelect.onchange = () => {
      const kind = this.#kindSelect.value;
      applyEdit((lines, index) => updateBlock(lines, index, { kind }));
    };
    /** @type {(text: string, ariaLabel: string, computeEdit: Parameters<typeof applyEdit>[0]) => HTMLButtonElement} */
    const createControl = (text, ariaLabel, computeEdit) =>
      createButton({ ariaLabel, title: ariaLabel, onclick: () => applyEdit(computeEdit) }, text);
    this.#buttons = {
      up: createControl("↑", "Move the block up", (lines, index) => moveBlock(lines, index, -1)),
      down: createControl("↓", "Move the block down", (lines, index) => moveBlock(lines, index, 1)),
      merge: createControl("Join next", "Join the next block to this one", mergeBlocks),
      exclude: createControl("", "", (lines, index) => updateBlock(lines, index, { is_excluded: !this.#isExcluded })),
    };
    const controls = createElement("span", {}, ...Object.values(this.#buttons));
    this.element = createElement("header", { className: "block" }, this.#number, this.#kindSelect, controls);
  }

  /**
   * @param {Block} block
   * @param {number} index
   * @param {number} blockCount
   */
  render(block, index, blockCount) {
    const { up, down, merge, exclude } = this.#buttons;
    this.#isExcluded = block.is_excluded;
    this.element.classList.toggle("excluded", block.is_excluded);
    setText(this.#number, String(index + 1));
    this.#kindSelect.value = block.kind;
    up.disabled = index === 0;
    down.disabled = merge.disabled = index === blockCount - 1;
    setText(exclude, block.is_excluded ? "Include" : "Exclude");
    exclude.title = exclude.ariaLabel = block.is_excluded
      ? "Include the block in the book's text"
      : "Exclude the block from the book's text";
  }
}
