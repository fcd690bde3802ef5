// One line of the proofreader: its image, its text with the uncertain letters marked, and their alternatives.

/** @import { TextChange } from "./proof-text.js" */
/** @import { Letter, Line } from "./tamil-types.js" */

import { createButton, createElement } from "./dom.js";
import { computeDistance } from "./geometry.js";
import { findTextChange, locateCaret, shiftLetters } from "./proof-text.js";
import { enableTamilEntry } from "./tamil-entry.js";

const SAVE_DELAY_MS = 300; // a burst of typing is one action to undo
const MAX_IMAGE_HEIGHT = 58; // CSS pixels
const MAX_LINE_LENGTH = 5000;

/** Its element dispatches a bubbling "edited" on each change of the text. */
export class LineRow {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #saveTimer;
  #onSave;
  #image = createElement("img", { alt: "", loading: "lazy", onclick: () => this.input.focus() });
  #highlights = createElement("div", { className: "marks", ariaHidden: "true" });
  #choices = createElement("span", { className: "choices" });
  input = createElement("input", { lang: "ta", maxLength: MAX_LINE_LENGTH, ariaLabel: "The line's text" });
  toolbar = createElement("div", { className: "tools" }, this.#choices);

  /**
   * @param {Line} line
   * @param {(row: LineRow) => void} onSave Called soon after each change of the text.
   */
  constructor(line, onSave) {
    /** @type {Line} */
    this.line = line;
    this.#onSave = onSave;
    const field = createElement("div", { className: "field" }, this.#highlights, this.input);
    const entry = createElement("div", { className: "entry" }, field, createElement("span", { className: "tick" }));
    this.element = createElement("div", { className: "row" }, this.#image, entry, this.toolbar);
    enableTamilEntry(this.input);
    this.input.addEventListener("input", () => {
      if (this.line.text !== this.input.value) this.#applyChange(findTextChange(this.line.text, this.input.value));
    });
    this.input.addEventListener("blur", () => this.flush());
    this.input.addEventListener("scroll", () => {
      this.#highlights.scrollLeft = this.input.scrollLeft;
    });
    for (const type of ["keyup", "mouseup", "focus"]) this.input.addEventListener(type, () => this.#renderChoices());
    this.setLine(line);
  }

  get isUnsaved() {
    return this.#saveTimer !== undefined;
  }

  get caret() {
    return this.input.selectionStart ?? 0;
  }

  /** From 0 to 1 along the image. */
  get caretPosition() {
    return locateCaret(this.line.letters, this.caret, this.line.text.length);
  }

  /** @param {Line} line */
  setLine(line) {
    this.line = line;
    if (this.input.value !== line.text) this.input.value = line.text;
    const url = `${line.page.crop_url}?points=${line.outline.flat()}`;
    if (this.#image.getAttribute("src") !== url) this.#image.src = url;
    const [topLeft, topRight, , bottomLeft] = line.outline;
    const ratio = computeDistance(topLeft, topRight) / Math.max(computeDistance(topLeft, bottomLeft), 1);
    this.#image.style.cssText = `aspect-ratio: ${ratio}; width: min(100%, ${MAX_IMAGE_HEIGHT * ratio}px)`;
    this.#render();
  }

  listUncertainLetters() {
    const { state, block, letters } = this.line;
    return state === "line" || block.is_excluded ? [] : letters.filter((letter) => letter.choices);
  }

  /** Return the uncertain letter whose range is exactly the selection. */
  getSelectedLetter() {
    return this.listUncertainLetters().find(
      ({ start, end }) => start === this.caret && end === this.input.selectionEnd,
    );
  }

  /** @param {Letter} letter */
  selectLetter(letter) {
    this.input.focus();
    this.input.setSelectionRange(letter.start, letter.end);
    this.#renderChoices();
  }

  /**
   * Replace the selected uncertain letter with its next or previous alternative. Return false if it has none.
   * @param {-1 | 1} offset
   */
  cycleAlternatives(offset) {
    const letter = this.getSelectedLetter();
    if (!letter?.choices || letter.choices.length < 2) return false;
    const { choices, start, end } = letter;
    const index = choices.indexOf(this.line.text.slice(start, end));
    this.#replaceLetter(letter, choices[(index + offset + choices.length) % choices.length]);
    return true;
  }

  /** Save now, if a save is pending. */
  flush() {
    if (!this.isUnsaved) return;
    this.cancelSave();
    this.#onSave(this);
  }

  cancelSave() {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
  }

  /**
   * @param {Letter} letter
   * @param {string} text
   */
  #replaceLetter(letter, text) {
    this.input.focus();
    this.input.setRangeText(text, letter.start, letter.end, "select");
    this.#applyChange({ start: letter.start, end: letter.end, length: text.length }, letter);
  }

  /**
   * @param {TextChange} change
   * @param {Letter} [replacedLetter]
   */
  #applyChange(change, replacedLetter) {
    const letters = shiftLetters(this.line.letters, change, replacedLetter);
    this.line = { ...this.line, letters, text: this.input.value, state: "draft" };
    this.#saveTimer ??= setTimeout(() => this.flush(), SAVE_DELAY_MS);
    this.#render();
    this.element.dispatchEvent(new Event("edited", { bubbles: true }));
  }

  #render() {
    const { text, state, block } = this.line;
    this.element.dataset.state = state;
    this.element.classList.toggle("excluded", block.is_excluded);
    const letters = this.listUncertainLetters();
    const parts = letters.flatMap(({ start, end }, index) => [
      text.slice(letters[index - 1]?.end ?? 0, start),
      createElement("mark", {}, text.slice(start, end)),
    ]);
    this.#highlights.replaceChildren(...parts, text.slice(letters.at(-1)?.end ?? 0));
    this.#renderChoices();
  }

  #renderChoices() {
    const { caret, line } = this;
    const letter =
      this.getSelectedLetter() ?? this.listUncertainLetters().find(({ start, end }) => start <= caret && caret <= end);
    if (!letter?.choices || letter.choices.length < 2) {
      const isQueued = line.is_random !== undefined;
      this.#choices.replaceChildren(isQueued ? line.page.title + (line.is_random ? " · picked at random" : "") : "");
      return;
    }
    const currentText = line.text.slice(letter.start, letter.end);
    const buttons = letter.choices.map((text) =>
      createButton(
        { ariaPressed: String(text === currentText), tabIndex: -1, onclick: () => this.#replaceLetter(letter, text) },
        text.replaceAll(" ", "␣") || "∅",
      ),
    );
    this.#choices.replaceChildren(...buttons);
  }
}
