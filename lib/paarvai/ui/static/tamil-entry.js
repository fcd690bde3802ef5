// Tamil input for any text field: by transliteration, by an on-screen keyboard, or by the system's keyboard.

import { createButton, createElement } from "./dom.js";
import { CONSONANTS, NUMERALS, PULLI, transliterate, VOWEL_KEYS } from "./tamil-latin.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextField */

const TRANSLITERATION_STORAGE_KEY = "paarvai:latin-to-tamil";
const FINAL_CONSONANT_PATTERN = /(க்ஷ|[க-ஹ])$/;
const SYMBOL_KEYS = [["ஃ", "q"], ["ஸ்ரீ", "Sri"], ["ெ", "_e"], ["ே", "_E"], ["ை", "_ai"], ["ா", "_A"], ...NUMERALS];
// Inline, because the keyboard is placed inside the shadow trees of several components.
const KEYBOARD_STYLE = `
.tamil-keyboard { display: flex; flex-direction: column; gap: 5px; container-type: inline-size; }
.tamil-keyboard > div { display: grid; grid-template-columns: repeat(6, minmax(0, 1fr)); gap: 2px; }
.tamil-keyboard > .symbols { grid-template-columns: repeat(7, minmax(0, 1fr)); }
.tamil-keyboard button {
  all: unset; position: relative; height: 29px; overflow: hidden; cursor: pointer; white-space: nowrap;
  font: 14px/29px var(--st-font); text-align: center; border-radius: 5px; background: var(--st-secondary-background-color);
}
.tamil-keyboard .vowels button { background: color-mix(in srgb, var(--st-primary-color) 14%, transparent); }
.tamil-keyboard button:is(:hover, :focus-visible) { box-shadow: inset 0 0 0 1.5px var(--st-primary-color); }
.tamil-keyboard small { position: absolute; right: 2px; top: 0; font-size: 9px; line-height: 10px; opacity: 0.55; }

@container (min-width: 560px) {
  .tamil-keyboard > div { grid-template-columns: repeat(12, minmax(0, 1fr)); }
  .tamil-keyboard > .symbols { grid-template-columns: repeat(20, minmax(0, 1fr)); }
}
`;

/** Dispatches "change" when the caret of a Tamil field may have moved, or transliteration is toggled. */
const inputEvents = new EventTarget();
/** @type {WeakMap<TextField, {isSingleLetter: boolean}>} */
const fieldOptions = new WeakMap();
/** @type {TextField | undefined} The field that the on-screen keyboard types into. */
let activeField;

function isTransliterationEnabled() {
  return localStorage.getItem(TRANSLITERATION_STORAGE_KEY) !== "off";
}

function notifyChange() {
  inputEvents.dispatchEvent(new Event("change"));
}

/** @param {TextField} field */
function getTextBeforeCaret(field) {
  return field.value.slice(0, field.selectionStart ?? 0);
}

/**
 * Replace the selection and the `length` characters before it, as typing would.
 * @param {TextField} field
 * @param {string} text
 */
function insertText(field, text, length = 0) {
  field.focus({ preventScroll: true });
  field.setSelectionRange((field.selectionStart ?? 0) - length, field.selectionEnd);
  document.execCommand(text ? "insertText" : "delete", false, text);
}

/**
 * Transliterate the Latin letters typed into `field`, and connect it to the on-screen keyboard. Idempotent.
 * @param {TextField} field
 * @param {{isSingleLetter?: boolean}} options If set, a letter key replaces the field's content.
 */
export function enableTamilEntry(field, { isSingleLetter = false } = {}) {
  if (fieldOptions.has(field)) return;
  fieldOptions.set(field, { isSingleLetter });
  /** @type {{latin: string, tamil: string, startsWord: boolean, prefix: string} | null} */
  let composition = null;
  field.spellcheck = false;
  field.addEventListener("focus", () => {
    activeField = field;
  });
  for (const type of ["focus", "input", "keyup", "pointerup"]) field.addEventListener(type, notifyChange);
  field.addEventListener("beforeinput", (event) => {
    const { inputType, data } = /** @type {InputEvent} */ (event);
    if (inputType !== "insertText" || !/^[A-Za-z_]$/.test(data ?? "") || !isTransliterationEnabled()) {
      composition = null;
      return;
    }
    event.preventDefault();
    const prefix = getTextBeforeCaret(field);
    const previous =
      composition?.prefix === prefix && field.selectionStart === field.selectionEnd
        ? composition
        : { latin: "", tamil: "", startsWord: !/[\u0b80-\u0bff]$/.test(prefix) };
    const latin = previous.latin + data;
    const tamil = transliterate(latin, previous.startsWord);
    insertText(field, tamil, previous.tamil.length);
    composition = { latin, tamil, startsWord: previous.startsWord, prefix: getTextBeforeCaret(field) };
  });
}

/** Create the checkbox that turns transliteration on and off for all fields. */
export function createTransliterationToggle() {
  const checkbox = createElement("input", { type: "checkbox", checked: isTransliterationEnabled() });
  checkbox.style.cssText = "width: auto; accent-color: var(--st-primary-color)";
  checkbox.onchange = () => {
    localStorage.setItem(TRANSLITERATION_STORAGE_KEY, checkbox.checked ? "on" : "off");
    notifyChange();
  };
  inputEvents.addEventListener("change", () => {
    checkbox.checked = isTransliterationEnabled();
  });
  const label = createElement("label", {}, checkbox, "Latin letters type Tamil: ka → க, ko → கொ");
  label.onmousedown = (event) => event.preventDefault();
  label.style.cssText =
    "display: flex; align-items: center; gap: 4px; font: 12.5px var(--st-font); opacity: 0.8; cursor: pointer";
  return label;
}

/**
 * @param {string} text
 * @param {string} hint The Latin spelling.
 * @param {(field: TextField) => void} [onPress] By default, the key types `text`.
 */
function createKey(text, hint, onPress) {
  const typeText = (/** @type {TextField} */ field) =>
    insertText(field, text, fieldOptions.get(field)?.isSingleLetter ? getTextBeforeCaret(field).length : 0);
  const onclick = () => activeField?.isConnected && (onPress ?? typeText)(activeField);
  const caption = hint && createElement("small", {}, hint);
  return createButton({ onclick, ariaLabel: text }, createElement("span", {}, text), caption);
}

/** Create an on-screen keyboard. After a consonant, its vowel keys show that consonant's letters. */
export function createTamilKeyboard() {
  const vowelRow = createElement("div", { className: "vowels" });
  const eraseKey = createKey("←", "erase", (field) => insertText(field, ""));
  eraseKey.ariaLabel = "Erase";
  /** @type {string | undefined} */
  let renderedConsonant;
  const renderVowels = () => {
    const prefix = activeField?.isConnected ? getTextBeforeCaret(activeField) : "";
    const consonant = prefix.match(FINAL_CONSONANT_PATTERN)?.[0] ?? "";
    if (consonant === renderedConsonant) return;
    renderedConsonant = consonant;
    const keys = VOWEL_KEYS.map(({ key, letter, sign }) => {
      if (!consonant) return createKey(letter, key);
      return createKey(consonant + (sign || PULLI), sign && key, (field) => insertText(field, sign || PULLI));
    });
    vowelRow.replaceChildren(...keys);
  };
  inputEvents.addEventListener("change", renderVowels);
  renderVowels();
  return createElement(
    "div",
    { className: "tamil-keyboard" },
    createElement("style", {}, KEYBOARD_STYLE),
    vowelRow,
    createElement("div", {}, ...Object.entries(CONSONANTS).map(([key, letter]) => createKey(letter, `${key}a`))),
    createElement("div", { className: "symbols" }, ...SYMBOL_KEYS.map(([text, key]) => createKey(text, key)), eraseKey),
    createTransliterationToggle(),
  );
}
