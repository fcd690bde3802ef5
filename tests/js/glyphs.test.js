import assert from "node:assert/strict";
import test from "node:test";
import { findNextShape } from "../../lib/paarvai/ui/static/glyph-navigation.js";
import { GlyphQueue } from "../../lib/paarvai/ui/static/glyph-queue.js";
import { Outbox } from "../../lib/paarvai/ui/static/outbox.js";
import { createBox, createStorage, mockServer } from "./mocks.js";

const GLYPHS = ["a", "b", "c"].map((id) => ({ id, item: "page", key: `page/${id}` }));
const createOperation = ({ id }) => ({ verb: "mark", target: id, value: true });

async function openQueue(context, respondToSave) {
  const requests = mockServer(context, (url) => {
    if (url.endsWith("/labels")) return respondToSave();
    return Response.json({ groups: [{ name: "க", count: 3, glyphs: GLYPHS }], message: "Undid." });
  });
  const outbox = new Outbox("workspace", createStorage());
  const queue = new GlyphQueue(outbox, { api_url: "/glyphs", queue: "unlabelled", group: "க" }, () => 12);
  await queue.refresh();
  const listHistoryUrls = () => requests.map(({ url }) => url).filter((url) => url.includes("history"));
  return { outbox, queue, listHistoryUrls };
}

test("navigation follows a line to its full stop, and wraps in both directions", () => {
  const points = ["0 0 10 10", "12 -4 22 10", "24 9 26 11", "0 30 10 40", "12 28 22 40"];
  const shapes = points.map((box, index) => createBox(String(index), box));
  for (const direction of [1, -1]) {
    const visited = [];
    let shape = findNextShape(shapes, undefined, direction, 10);
    for (; shape; shape = findNextShape(shapes, shape, direction, 10)) visited.push(shape);
    assert.deepEqual(visited, direction > 0 ? shapes : shapes.toReversed());
  }
});

test("undo reverts a skip before the label that preceded it", async (context) => {
  const { queue, listHistoryUrls } = await openQueue(context, () => Response.json({}));
  queue.submit(GLYPHS.slice(0, 1), createOperation);
  queue.skip(GLYPHS.slice(1, 2));
  assert.deepEqual(queue.listGroups()[0].glyphs, GLYPHS.slice(2));
  await queue.stepHistory("undo");
  assert.deepEqual([queue.skippedKeys.size, listHistoryUrls()], [0, []]);
  await queue.stepHistory("undo");
  assert.deepEqual([queue.notice, listHistoryUrls()], ["Undid.", ["/glyphs/history/undo"]]);
});

test("a rejected action returns its glyphs and leaves the history", async (context) => {
  const { outbox, queue, listHistoryUrls } = await openQueue(context, () =>
    Response.json({ error: "No." }, { status: 403 }),
  );
  queue.skip(GLYPHS.slice(2));
  queue.submit(GLYPHS.slice(0, 2), createOperation);
  await outbox.waitUntilSettled();
  await queue.stepHistory("undo");
  assert.deepEqual([queue.listGroups()[0].glyphs, listHistoryUrls()], [GLYPHS, []]);
});
