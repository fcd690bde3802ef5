// Maps a presentation clicker's Page Up and Page Down to a lesson's buttons. A focused slider would consume them.

/** @type {Record<string, string>} */
const BUTTON_NAMES = { PageUp: "Back", PageDown: "Next" };

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  const name = BUTTON_NAMES[event.key];
  const button = name && document.querySelector(`.st-key-lesson-${name} button`);
  if (!(button instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  button.click();
}

export function mount() {
  addEventListener("keydown", handleKeyDown, true); // registered once; it does nothing on other pages
}
