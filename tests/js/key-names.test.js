import assert from "node:assert/strict";
import test from "node:test";
import { getShortcutName } from "../../lib/paarvai/ui/static/key-names.js";

for (const [event, expected] of [
  [{ key: "b", code: "KeyN" }, "B"],
  [{ key: "அ", code: "KeyA" }, "A"],
  [{ key: "å", code: "KeyA", altKey: true }, "Alt+A"],
  [{ key: "[", code: "Digit8", altKey: true }, "["],
  [{ key: "z", code: "KeyZ", metaKey: true, shiftKey: true }, "Ctrl+Shift+Z"],
  [{ key: "y", code: "KeyY", ctrlKey: true }, "Ctrl+Shift+Z"],
  [{ key: "Backspace", code: "Backspace" }, "Delete"],
]) {
  test(`${JSON.stringify(event)} is ${expected}`, () => assert.equal(getShortcutName(event), expected));
}
