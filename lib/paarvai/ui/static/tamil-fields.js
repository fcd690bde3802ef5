// Adds Tamil entry to Streamlit's own text inputs, and shows the checkbox that turns it off.

/** @import { MountArguments } from "./types.js" */

import { createTransliterationToggle, enableTamilEntry } from "./tamil-entry.js";

/** @param {MountArguments<{widget_keys: string[]}>} component */
export function mount({ parentElement, data }) {
  const selector = data.widget_keys.map((key) => `.st-key-${key} input`).join(", ");
  const enableField = () => {
    const field = document.activeElement;
    if (field instanceof HTMLInputElement && field.matches(selector)) enableTamilEntry(field);
  };
  if (!parentElement.querySelector("label")) parentElement.append(createTransliterationToggle());
  document.addEventListener("focusin", enableField);
  enableField();
  return () => document.removeEventListener("focusin", enableField);
}
