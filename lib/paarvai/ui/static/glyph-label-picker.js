// Chooses a glyph's label: the text field, the model's alternatives, the keyboard and the chart of label counts.

/** @import { LabelPickerData } from "./tamil-types.js" */

import { createButton, createElement } from "./dom.js";
import { postJson } from "./http.js";
import { getShortcutName } from "./key-names.js";
import { createTamilKeyboard, enableTamilEntry } from "./tamil-entry.js";
import { formatLabel } from "./tamil-latin.js";

const MAX_LABEL_LENGTH = 12;
const MAX_ALTERNATIVE_COUNT = 3;
const SUFFICIENT_EXAMPLE_COUNT = 5;

/**
 * Create a button with its shortcut. Unless it `isRepeatable`, the second click of a double click is ignored,
 * since it would act on the next glyphs before the user has seen them.
 * @param {string} title
 * @param {string} shortcut
 * @param {() => unknown} run
 */
export function createActionButton(title, shortcut, run, { className = "", isRepeatable = false } = {}) {
  const onclick = (/** @type {MouseEvent} */ event) => (isRepeatable || event.detail < 2) && run();
  const hint = shortcut && createElement("kbd", {}, shortcut);
  return createButton({ onclick, className, ariaLabel: title }, createElement("span", {}, title), hint);
}

export class LabelPicker {
  /** The editor adds its own buttons here. */
  actionBar = createElement("div", { className: "actions" });
  /** @type {string | null} What Enter assigns while the field is empty. "" is noise. */
  #proposal = null;
  /** @type {string[]} */
  #alternatives = [];
  #field = createElement("input", {
    className: "name",
    ariaLabel: "Label",
    autocomplete: "off",
    maxLength: MAX_LABEL_LENGTH,
  });
  #submitButton = createActionButton("Label", "↵", () => this.#submit(), { className: "primary" });
  #alternativeBar = createElement("div", { className: "alternatives" });
  #error = createElement("p", { className: "error", role: "alert" });
  #chart = createElement("div", { className: "examples" });
  #onLabel;

  /**
   * @param {HTMLElement} root
   * @param {LabelPickerData} data
   * @param {(label: string) => void} onLabel Labels the selection.
   * @param {Record<string, () => unknown>} shortcuts By key name. They apply while the field is empty.
   * @param {Record<string, HTMLElement>} extraTabs By title.
   */
  constructor(root, data, onLabel, shortcuts, extraTabs = {}) {
    this.data = data;
    this.#onLabel = onLabel;
    const panes = Object.entries({ Keyboard: createTamilKeyboard(), ...extraTabs, Examples: this.#chart });
    const selectTab = (/** @type {number} */ selectedIndex) => {
      for (const [index, [, pane]] of panes.entries()) {
        pane.hidden = index !== selectedIndex;
        tabs[index].ariaSelected = String(index === selectedIndex);
      }
      this.refreshChart();
    };
    const tabs = panes.map(([title], index) => createButton({ role: "tab", onclick: () => selectTab(index) }, title));
    root.append(
      createElement("div", { className: "entry" }, this.#field, this.#submitButton),
      this.#error,
      this.#alternativeBar,
      this.actionBar,
      createElement("div", { role: "tablist" }, ...tabs),
      createElement("div", { className: "panes" }, ...panes.map(([, pane]) => pane)),
    );
    selectTab(0);
    enableTamilEntry(this.#field, { isSingleLetter: true });
    this.#field.oninput = () => this.#error.replaceChildren();
    this.#field.onkeydown = (event) => this.#handleKey(event, shortcuts);
    root.addEventListener("keydown", (event) => event.stopPropagation()); // r and c are Streamlit's shortcuts
  }

  /**
   * @param {string | null} proposal
   * @param {string[]} candidates Other labels, the most probable first.
   * @param {number} glyphCount The size of the selection.
   */
  setProposal(proposal, candidates, glyphCount) {
    this.#proposal = proposal;
    this.#alternatives = [...new Set(candidates)].filter((label) => label !== proposal).slice(0, MAX_ALTERNATIVE_COUNT);
    this.#field.placeholder = proposal === null ? "" : formatLabel(proposal);
    this.#submitButton.disabled = !glyphCount;
    this.#submitButton.children[0].textContent = glyphCount > 1 ? `Label ${glyphCount}` : "Label";
    const buttons = this.#alternatives.map((label, index) =>
      createActionButton(formatLabel(label), `Alt ${index + 1}`, () => this.#onLabel(label)),
    );
    this.#alternativeBar.replaceChildren(...buttons);
  }

  focus() {
    this.#field.focus({ preventScroll: true });
  }

  /** Fetch and show the number of labels of each class, if that tab is open. */
  async refreshChart() {
    if (this.#chart.hidden) return;
    /** @type {Record<string, number> | null} */
    const counts = await postJson(`${this.data.api_url}/examples`).catch(() => null);
    if (!counts) return;
    const chartedLabels = this.data.chart.flat();
    const createCell = (/** @type {string} */ label) => {
      const count = counts[label] ?? 0;
      const className = count >= SUFFICIENT_EXAMPLE_COUNT ? "enough" : count ? "few" : "none";
      const badge = count && createElement("small", {}, count);
      return createElement("div", { className, title: `${count} labelled` }, formatLabel(label), badge);
    };
    const rows = [...this.data.chart, Object.keys(counts).filter((label) => !chartedLabels.includes(label))];
    const missingCount = chartedLabels.filter((label) => !counts[label]).length;
    const summary =
      `${missingCount} of ${chartedLabels.length} shapes have no example of yours yet, and are faint. ` +
      `Yellow ones have under ${SUFFICIENT_EXAMPLE_COUNT}.`;
    const sections = rows.map((row) => createElement("section", {}, ...row.map(createCell)));
    this.#chart.replaceChildren(createElement("p", {}, summary), ...sections);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Record<string, () => unknown>} shortcuts
   */
  #handleKey(event, shortcuts) {
    const key = event.key === "Backspace" ? event.key : getShortcutName(event);
    const alternative = event.altKey ? this.#alternatives[Number(event.code.replace("Digit", "")) - 1] : undefined;
    let run = this.#field.value ? undefined : shortcuts[key];
    if (key === "Enter") run = () => this.#submit();
    else if (alternative !== undefined) run = () => this.#onLabel(alternative);
    if (!run || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("Arrow")) run(); // a held key must not label unseen glyphs
  }

  async #submit() {
    const typed = this.#field.value
      .replace(/[\u200b-\u200d]/g, "")
      .trim()
      .normalize("NFC");
    const label = typed || this.#proposal;
    if (this.#submitButton.disabled || label === null) return;
    if (typed && !this.data.labels.includes(typed)) {
      // The server explains why it is not a label.
      await postJson(`${this.data.api_url}/check`, typed).catch((error) => this.#error.replaceChildren(error.message));
      return;
    }
    this.#field.value = "";
    this.#field.dispatchEvent(new Event("input"));
    this.#onLabel(label);
  }
}
