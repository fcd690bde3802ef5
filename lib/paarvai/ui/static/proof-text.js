// Pure functions that keep a line's letter ranges valid while its text is edited.

/** @import { Letter } from "./tamil-types.js" */
/** @typedef {{start: number, end: number, length: number}} TextChange `start` to `end` becomes `length` long. */

const LETTER_GAP = 0.004; // of the line's length: a cut goes this far before the next letter
const MIN_PART_FRACTION = 0.02;

/**
 * Return the one contiguous change that turns `before` into `after`.
 * @param {string} before
 * @param {string} after
 * @returns {TextChange}
 */
export function findTextChange(before, after) {
  const maxLength = Math.min(before.length, after.length);
  let prefixLength = 0;
  while (prefixLength < maxLength && before[prefixLength] === after[prefixLength]) prefixLength++;
  let suffixLength = 0;
  while (suffixLength < maxLength - prefixLength && before.at(-1 - suffixLength) === after.at(-1 - suffixLength)) {
    suffixLength++;
  }
  return { start: prefixLength, end: before.length - suffixLength, length: after.length - suffixLength - prefixLength };
}

/**
 * Return `letters` after `change`. Those inside it are dropped, except `replacedLetter`, which takes the new range.
 * @param {Letter[]} letters
 * @param {TextChange} change
 * @param {Letter} [replacedLetter]
 * @returns {Letter[]}
 */
export function shiftLetters(letters, { start, end, length }, replacedLetter) {
  const offset = length - (end - start);
  return letters.flatMap((letter) => {
    if (letter === replacedLetter) return [{ ...letter, end: start + length }];
    if (letter.end <= start) return [letter];
    return letter.start >= end ? [{ ...letter, start: letter.start + offset, end: letter.end + offset }] : [];
  });
}

/**
 * Return the position of `caret` along the line's image, from 0 to 1.
 * @param {Letter[]} letters
 * @param {number} caret
 * @param {number} textLength
 */
export function locateCaret(letters, caret, textLength) {
  const next = letters.find((letter) => letter.start >= caret);
  const position = next ? next.position - LETTER_GAP : caret / textLength;
  return Math.min(Math.max(position, MIN_PART_FRACTION), 1 - MIN_PART_FRACTION);
}
