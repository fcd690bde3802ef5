import assert from "node:assert/strict";
import test from "node:test";
import { Outbox } from "../../lib/paarvai/ui/static/outbox.js";
import * as edits from "../../lib/paarvai/ui/static/proof-edits.js";
import {
  computeBoundingOutline,
  encloseOutlines,
  orientOutline,
  roundOutline,
} from "../../lib/paarvai/ui/static/proof-geometry.js";
import { LineList } from "../../lib/paarvai/ui/static/proof-lines.js";
import { findTextChange, locateCaret, shiftLetters } from "../../lib/paarvai/ui/static/proof-text.js";
import { createStorage, mockServer } from "./mocks.js";

const PAGE = { id: "page", labels_url: "/labels/page" };

function createOutline(left, top, right, bottom) {
  return computeBoundingOutline([
    [left, top],
    [right, bottom],
  ]);
}

/** Each of `blocks` is a string with one character per line, which is its id and its text. */
function createLines(...blocks) {
  const lines = blocks.flatMap((texts, index) => {
    const block = { id: String(index), kind: "paragraph", is_excluded: false };
    return [...texts].map((text) => ({ id: text, text, state: "read", letters: [], block, page: PAGE }));
  });
  return lines.map((line, index) => ({ ...line, outline: createOutline(0, 20 * index, 100, 20 * index + 10) }));
}

function describeBlocks({ lines }) {
  return edits.groupBlocks(lines).map((block) => block.map((line) => line.text).join(""));
}

function createList() {
  const outbox = new Outbox("workspace", createStorage());
  const data = { lines_url: "/lines", history_url: "/history", labels_url_prefix: "/labels/", page: PAGE };
  const createRow = (line) => ({
    line,
    flush() {},
    cancelSave() {},
    setLine(next) {
      this.line = next;
    },
  });
  return { outbox, list: new LineList(outbox, data, createRow) };
}

test("outlines keep the reading direction of a rotated page", () => {
  const downward = [
    [10, 0],
    [10, 100],
    [0, 100],
    [0, 0],
  ];
  assert.deepEqual(orientOutline(createOutline(0, 0, 10, 100), downward), downward);
  const shifted = downward.map(([x, y]) => [x + 20, y]);
  assert.deepEqual(roundOutline(encloseOutlines([downward, shifted])), [
    [30, 0],
    [30, 100],
    [0, 100],
    [0, 0],
  ]);
});

test("a text change drops the letters inside it and shifts those after it", () => {
  const change = findTextChange("abcd", "aXYZd");
  assert.deepEqual(change, { start: 1, end: 3, length: 3 });
  assert.deepEqual(findTextChange("aa", "aaa"), { start: 2, end: 2, length: 1 });
  const letters = [0, 1, 3].map((start) => ({ start, end: start + 1, position: start / 4 }));
  assert.deepEqual(
    shiftLetters(letters, change).map(({ start }) => start),
    [0, 4],
  );
  assert.deepEqual([locateCaret(letters, 2, 4), locateCaret([], 0, 4)], [0.746, 0.02]);
});

test("a split cuts text and outline, and refuses an empty part", () => {
  const lines = [{ ...createLines("a")[0], text: "one two" }];
  const [first, second] = edits.splitLine(lines, 0, 4, 0.4).lines;
  assert.deepEqual([first.id, first.text, second.text], ["a", "one", "two"]);
  assert.deepEqual(second.outline, createOutline(40, 0, 100, 10));
  assert.equal(edits.splitLine(lines, 0, 7, 0.9), null);
});

test("a merge leaves a tombstone under each part", () => {
  const { operations } = edits.mergeLines(createLines("ab"), 0);
  const shapes = operations.map(({ value }) => [value.label, value.text]);
  assert.deepEqual(shapes, [
    ["draft", "a b"],
    ["removed", "a"],
    ["removed", "b"],
  ]);
  assert.equal(new Set(operations.map(({ target }) => target)).size, 3);
});

test("block edits regroup and reorder the lines", () => {
  const lines = createLines("ab", "c", "de");
  assert.deepEqual(describeBlocks(edits.splitBlock(lines, 4)), ["ab", "c", "d", "e"]);
  assert.deepEqual(describeBlocks(edits.mergeBlocks(lines, 0)), ["abc", "de"]);
  assert.deepEqual(describeBlocks(edits.moveBlock(lines, 3, -1)), ["ab", "de", "c"]);
  assert.deepEqual(describeBlocks(edits.moveLine(lines, 1, 1)), ["a", "cb", "de"]);
  assert.deepEqual(
    [edits.splitBlock(lines, 2), edits.mergeBlocks(lines, 3), edits.moveBlock(lines, 1, -1)],
    [null, null, null],
  );
  const [{ value }] = edits.updateBlock(lines, 2, { kind: "heading", is_excluded: true }).operations;
  assert.deepEqual(value[1], { kind: "heading", excluded: true, centers: [[50, 45]] });
});

test("a reply requested before an edit never overwrites it", async (context) => {
  const { outbox, list } = createList();
  const [stored, staleReply] = [createLines("ab"), Promise.withResolvers()];
  const replies = [{ lines: createLines("ab") }, staleReply.promise];
  mockServer(context, async (url) => {
    if (url === "/lines") return Response.json(await (replies.shift() ?? { lines: stored }));
    stored[0].state = "line";
    return Response.json({});
  });
  await list.reload();
  const reloading = list.reload();
  list.confirm(list.rows[0]);
  await outbox.waitUntilSettled();
  const states = [];
  list.addEventListener("change", () => states.push(list.lines[0].state));
  staleReply.resolve({ lines: createLines("ab") });
  await reloading;
  assert.deepEqual(new Set(states), new Set(["line"]));
});

test("undo is sent after the pending edit, and the page is done once no included line is open", async (context) => {
  const { list } = createList();
  const lines = createLines("a", "b");
  lines[1].block.is_excluded = true;
  const requests = mockServer(context, () => Response.json({ lines, item_ids: [], message: "Undid." }));
  await list.reload();
  list.confirm(list.rows[0]);
  await list.stepHistory("undo");
  assert.deepEqual(
    requests.map(({ url }) => url),
    ["/lines", "/labels/page", "/history/undo"],
  );
  assert.equal(Object.values(requests[1].body)[0].find(({ target }) => target === "done").value, true);
  assert.equal(list.notice, "Undid.");
});
