// The proofreader's structural edits, as pure functions. Each takes the lines in reading order and the index of
// the current one, and returns the new lines with the operations that store them, or null if it does not apply.

/** @import { Block, Line, LineEdit, Outline } from "./tamil-types.js" */

import { generateId } from "./ids.js";
import { createMarkOperation, createPutOperation } from "./label-state.js";
import { computeCenter, encloseOutlines, roundOutline, splitOutline } from "./proof-geometry.js";

/** @param {Pick<Line, "id" | "state" | "text" | "outline">} line */
export function createLineOperation({ id, state, text, outline }) {
  const points = outline.flat().join(" ");
  return createPutOperation({ kind: "polygon", label: state, points, radius: 0, text, id, beneath: false });
}

/**
 * Return the operation that stores the blocks and the reading order. A line is identified by its center.
 * @param {Line[]} lines
 */
export function createLayoutOperation(lines) {
  const blocks = groupBlocks(lines).map((blockLines) => ({
    kind: blockLines[0].block.kind,
    excluded: blockLines[0].block.is_excluded,
    centers: blockLines.map((line) => computeCenter(line.outline)),
  }));
  return createMarkOperation("blocks", blocks);
}

/**
 * @param {Line[]} lines
 * @returns {Line[][]}
 */
export function groupBlocks(lines) {
  /** @type {Line[][]} */
  const blocks = [];
  for (const [index, line] of lines.entries()) {
    if (line.block.id !== lines[index - 1]?.block.id) blocks.push([]);
    blocks[blocks.length - 1].push(line);
  }
  return blocks;
}

/** @param {Line} line */
export function needsReview(line) {
  return line.state !== "line" && !line.block.is_excluded;
}

/**
 * @param {Line} source
 * @param {Outline} outline
 * @param {string} text
 * @returns {Line}
 */
function createDraft(source, outline, text, id = source.id) {
  return { ...source, id, state: "draft", text: text.trim(), outline: roundOutline(outline), letters: [] };
}

/**
 * A tombstone hides the predicted line under it.
 * @param {Line} line
 */
function createTombstone(line, id = line.id) {
  return createLineOperation({ ...line, id, state: "removed" });
}

/**
 * @param {Line[]} lines
 * @returns {LineEdit}
 */
function createLayoutEdit(lines) {
  return { lines, operations: [createLayoutOperation(lines)] };
}

/**
 * @param {Line[]} lines
 * @param {number} index
 * @returns {LineEdit}
 */
export function removeLine(lines, index) {
  return { lines: lines.toSpliced(index, 1), operations: [createTombstone(lines[index])] };
}

/**
 * @param {Line[]} lines
 * @param {number} index
 * @param {number} caret The index in the text at which the second line starts.
 * @param {number} fraction The same position in the image, from 0 to 1.
 * @returns {LineEdit | null}
 */
export function splitLine(lines, index, caret, fraction) {
  const line = lines[index];
  const [left, right] = splitOutline(line.outline, fraction);
  const parts = [
    createDraft(line, left, line.text.slice(0, caret)),
    createDraft(line, right, line.text.slice(caret), generateId()),
  ];
  if (parts.some((part) => !part.text)) return null;
  return { lines: lines.toSpliced(index, 1, ...parts), operations: parts.map(createLineOperation) };
}

/**
 * Merge a line with the next. Both leave tombstones, since a label hides only the line that it fits best.
 * @param {Line[]} lines
 * @param {number} index
 * @returns {LineEdit | null}
 */
export function mergeLines(lines, index) {
  const [line, next] = lines.slice(index);
  if (!next) return null;
  const merged = createDraft(line, encloseOutlines([line.outline, next.outline]), `${line.text} ${next.text}`);
  const operations = [createLineOperation(merged), createTombstone(line, generateId()), createTombstone(next)];
  return { lines: lines.toSpliced(index, 2, merged), operations };
}

/**
 * Swap a line with its neighbor, whose block it joins.
 * @param {Line[]} lines
 * @param {number} index
 * @param {-1 | 1} offset
 */
export function moveLine(lines, index, offset) {
  const neighbor = lines[index + offset];
  if (!neighbor) return null;
  return createLayoutEdit(lines.with(index, neighbor).with(index + offset, { ...lines[index], block: neighbor.block }));
}

/**
 * Change the block of `lines[index]`, from that line on if `fromIndex` is `index`.
 * @param {Line[]} lines
 * @param {number} index
 * @param {Partial<Block>} changes
 */
export function updateBlock(lines, index, changes, fromIndex = 0) {
  const { block } = lines[index];
  const updateLine = (/** @type {Line} */ line, /** @type {number} */ lineIndex) =>
    line.block.id === block.id && lineIndex >= fromIndex ? { ...line, block: { ...block, ...changes } } : line;
  return createLayoutEdit(lines.map(updateLine));
}

/**
 * Start a new block at `lines[index]`.
 * @param {Line[]} lines
 * @param {number} index
 */
export function splitBlock(lines, index) {
  if (lines[index - 1]?.block.id !== lines[index].block.id) return null;
  return updateBlock(lines, index, { id: generateId() }, index);
}

/**
 * Append the next block to that of `lines[index]`.
 * @param {Line[]} lines
 * @param {number} index
 */
export function mergeBlocks(lines, index) {
  const { block } = lines[index];
  const nextIndex = lines.findLastIndex((line) => line.block.id === block.id) + 1;
  return nextIndex < lines.length ? updateBlock(lines, nextIndex, block) : null;
}

/**
 * Swap the block of `lines[index]` with its neighbor.
 * @param {Line[]} lines
 * @param {number} index
 * @param {-1 | 1} offset
 */
export function moveBlock(lines, index, offset) {
  const blocks = groupBlocks(lines);
  const blockIndex = blocks.findIndex((blockLines) => blockLines.includes(lines[index]));
  const neighbor = blocks[blockIndex + offset];
  if (!neighbor) return null;
  const reordered = blocks.with(blockIndex, neighbor).with(blockIndex + offset, blocks[blockIndex]);
  return createLayoutEdit(reordered.flat());
}
