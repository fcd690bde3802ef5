// The buttons, status bar and transcription field around the canvas's stage.

/** @import { Action } from "./actions.js" */
/** @import { Editor } from "./canvas.js" */
/** @import { Shape } from "./types.js" */

import { createButton, createElement, createIcon, queryElement, setText } from "./dom.js";
import { formatShortcut } from "./key-names.js";
import { formatSaveStatus } from "./outbox.js";

const TRANSCRIPTION_DEBOUNCE_MS = 600;
const TOAST_DURATION_MS = 4000;
const HOST_USERNAME = "local";
const BUTTON_GROUPS = ["tools", "classes", "layers", "commands", "history", "zoom"];
const GESTURES = [
  ["Wheel", "Zoom"],
  ["Space + drag", "Pan (or the right button)"],
  ["Shift + drag", "Select several"],
  ["Alt + click", "Remove a corner"],
  ["Double click", "Close a polygon"],
];

export class Controls {
  /** @type {Map<Action, HTMLButtonElement>} */
  #buttons = new Map();
  /** @type {Shape | undefined} The shape whose transcription was typed but not yet saved. */
  #transcribedShape;
  #transcriptionTimer = 0;
  #toastTimer = 0;
  #editor;
  #sizeSlider;
  #transcriptionField;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    const focusStage = () => editor.viewport.stage.focus({ preventScroll: true });
    this.#getElement("remove").onclick = () => editor.deleteSelection();

    this.#sizeSlider = queryElement(editor.root, ".size", HTMLInputElement);
    this.#sizeSlider.oninput = () => editor.updateSettings({ brushSize: this.#sizeSlider.valueAsNumber });
    this.#sizeSlider.onchange = focusStage;

    this.#transcriptionField = queryElement(editor.root, ".transcription", HTMLInputElement);
    this.#transcriptionField.oninput = () => {
      clearTimeout(this.#transcriptionTimer);
      [this.#transcribedShape] = editor.getSelectedShapes();
      this.#transcriptionTimer = setTimeout(() => this.saveTranscription(), TRANSCRIPTION_DEBOUNCE_MS);
    };
    this.#transcriptionField.onblur = () => this.saveTranscription();
    this.#transcriptionField.onkeydown = (event) => {
      event.stopPropagation(); // single letters are Streamlit's shortcuts
      if (["Enter", "Escape"].includes(event.key) && !event.isComposing) focusStage();
    };
  }

  /** @param {Action[]} actions */
  setActions(actions) {
    const withButton = actions.filter((action) => action.group);
    this.#buttons = new Map(withButton.map((action) => [action, createActionButton(action)]));
    for (const group of BUTTON_GROUPS) {
      const buttons = [...this.#buttons].filter(([action]) => action.group === group).map(([, button]) => button);
      const container = this.#getElement(group);
      container.replaceChildren(...buttons);
      container.closest("section")?.toggleAttribute("hidden", !buttons.length);
    }
    const rail = this.#getElement("rail");
    // If the rail would hold only layer toggles, they move to the status bar.
    if (!rail.querySelector(":is(.tools, .classes, .commands) button")) {
      this.#getElement("bar").prepend(this.#getElement("layers"));
    }
    rail.hidden = !rail.querySelector("button");
    this.#getElement("brush-size").hidden = !this.#editor.data.tools.includes("brush");

    const shortcuts = actions.filter(({ key }) => key).map(({ key, title }) => [formatShortcut(key), title]);
    const helpLines = [...shortcuts, ...GESTURES].map(([key, title]) =>
      createElement("div", {}, createElement("span", {}, title), createElement("kbd", {}, key)),
    );
    this.#getElement("help").replaceChildren(...helpLines);
  }

  render() {
    const { log, settings, predictions, data } = this.#editor;
    for (const [action, button] of this.#buttons) {
      if (action.isPressed) button.ariaPressed = String(action.isPressed());
      button.disabled = action.isEnabled?.() === false;
    }
    this.#sizeSlider.valueAsNumber = settings.brushSize;
    const [status, note] = [this.#getElement("status"), this.#getElement("note")];
    status.dataset.status = log.status;
    setText(status, formatSaveStatus(log.status, log.error));
    note.dataset.busy = String(Boolean(predictions?.isLoading || predictions?.isPartial));
    setText(note, predictions?.note ?? data.note);
    this.#renderSelection(this.#editor.getSelectedShapes());
  }

  focusTranscription() {
    this.render(); // the field is hidden until the selection has been rendered
    this.#transcriptionField.focus({ preventScroll: true });
  }

  saveTranscription() {
    const shape = this.#transcribedShape;
    if (!shape) return;
    clearTimeout(this.#transcriptionTimer);
    this.#transcribedShape = undefined;
    this.#editor.putShapes([{ ...shape, text: this.#transcriptionField.value }]);
  }

  /** @param {boolean} [isVisible] */
  toggleHelp(isVisible) {
    const help = this.#getElement("help");
    help.hidden = !(isVisible ?? help.hidden);
  }

  /** @param {string} message */
  showToast(message) {
    const toast = Object.assign(this.#getElement("toast"), { textContent: message, hidden: false });
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => toast.toggleAttribute("hidden", true), TOAST_DURATION_MS);
  }

  /** @param {Shape[]} shapes */
  #renderSelection(shapes) {
    const field = this.#transcriptionField;
    this.#getElement("selection").hidden = !shapes.length;
    field.hidden = shapes.length !== 1 || !this.#editor.data.transcribe;
    if (!shapes.length) return;
    if (!this.#transcribedShape && field.value !== shapes[0].text) field.value = shapes[0].text;
    const description = shapes.length > 1 ? `${shapes.length} shapes` : formatProvenance(shapes[0]);
    setText(this.#getElement("provenance"), description);
  }

  /** @param {string} className */
  #getElement(className) {
    return queryElement(this.#editor.root, `.${className}`);
  }
}

/** @param {Action} action */
function createActionButton({ group, title, key, icon, color, primary, run }) {
  const swatch = color ? createElement("i", { className: "swatch" }) : null;
  swatch?.style.setProperty("--swatch", color ?? "");
  const showsShortcut = key && group !== "history" && group !== "zoom";
  const tooltip = key ? `${title} (${formatShortcut(key)})` : title;
  return createButton(
    { onclick: run, ariaLabel: title, title: tooltip, className: primary ? "primary" : "" },
    swatch,
    icon ? createIcon(icon) : createElement("span", {}, title),
    showsShortcut && createElement("kbd", {}, formatShortcut(key)),
  );
}

/** @param {Shape} shape */
function formatProvenance({ isSuggestion, category, origin = "drawn", author, model, time }) {
  if (isSuggestion) return [category, "Suggested, not a label yet"].filter(Boolean).join(" · ");
  const source = origin[0].toUpperCase() + origin.slice(1) + (model ? ` from ${model}` : "");
  const localTime = time && new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return [category, source, author !== HOST_USERNAME && author, localTime].filter(Boolean).join(" · ");
}
