// Names of keyboard shortcuts, such as "Ctrl+Shift+Z", "Alt+A" or "Enter".

/** @type {Record<string, string>} */
const KEY_ALIASES = { Backspace: "Delete", "=": "+", "Ctrl+Y": "Ctrl+Shift+Z" };
/** @type {Record<string, string>} */
const KEY_SYMBOLS = { ArrowLeft: "←", ArrowRight: "→", Enter: "↵", Escape: "Esc", Delete: "Del" };

/**
 * Return the shortcut name of a key press. Command counts as Ctrl.
 * @param {Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">} event
 */
export function getShortcutName(event) {
  // Under a non-Latin layout, such as Tamil, a letter key is identified by its physical position.
  const typed = /^[\x20-\x7e]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
  let name = typed.length === 1 ? typed.toUpperCase() : typed;
  if (event.ctrlKey || event.metaKey) name = `Ctrl+${event.shiftKey ? "Shift+" : ""}${name}`;
  else if (event.altKey && /^\w+$/.test(name)) name = `Alt+${name}`;
  return KEY_ALIASES[name] ?? name;
}

/** @param {string} name */
export function formatShortcut(name) {
  return KEY_SYMBOLS[name] ?? name;
}
