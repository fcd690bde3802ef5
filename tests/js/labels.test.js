import assert from "node:assert/strict";
import test from "node:test";
import { LabelLog } from "../../lib/paarvai/ui/static/label-log.js";
import * as labelState from "../../lib/paarvai/ui/static/label-state.js";
import { Outbox } from "../../lib/paarvai/ui/static/outbox.js";
import { createBox, createChanges, createStorage, mockServer } from "./mocks.js";

const [A, B, C] = ["a", "b", "c"].map((id, z_index) => createBox(id, "0 0 10 10", { z_index }));
const listIds = ({ shapes }) => shapes.map((shape) => shape.id).join("");

/** Return a loaded log. The server answers its requests with `replies`, in order. */
async function openLog(context, ...replies) {
  mockServer(context, () => {
    const reply = replies.shift();
    return Response.json(reply, { status: reply.error ? 403 : 200 });
  });
  const lifetime = new AbortController();
  context.after(() => lifetime.abort());
  const log = new LabelLog(new Outbox("w", createStorage()), "/labels", lifetime.signal);
  await context.waitFor(() => assert.ok(log.isLoaded), { interval: 1 });
  return log;
}

test("a moved shape goes on top, and a relabelled one keeps its position", () => {
  const labels = { shapes: [A, B], marks: {} };
  const edit = (shape) => labelState.applyOperations(labels, labelState.createEditOperations([shape], labels.shapes));
  assert.equal(listIds(edit({ ...A, points: "1 1 9 9" })), "ba");
  assert.equal(listIds(edit({ ...A, label: "non-text" })), "ab");
});

test("editing a suggestion records its model and stores no extra field", () => {
  const operations = labelState.createEditOperations([{ ...A, isSuggestion: true }], [], "auto v1");
  assert.deepEqual(operations, [
    { verb: "put", target: "a", value: createBox("a"), origin: "accepted", model: "auto v1" },
  ]);
});

test("changes merge in painting order, unless they are old or leave a gap", () => {
  const state = labelState.mergeChanges(labelState.UNLOADED_STATE, createChanges(0, 5, [B, C]));
  assert.equal(listIds(labelState.mergeChanges(state, createChanges(4, 7, [A], ["c"]))), "ab");
  assert.equal(labelState.mergeChanges(state, createChanges(0, 4, [])), state);
  assert.equal(labelState.mergeChanges(state, createChanges(6, 7, [A])), null);
});

test("a rejected action is shown at once and then rolled back", async (context) => {
  const log = await openLog(context, createChanges(0, 1, [A]), { error: "Not yours." });
  log.submit([labelState.createDeleteOperation(A)]);
  assert.deepEqual([listIds(log), log.status], ["", "saving"]);
  await log.outbox.waitUntilSettled();
  assert.deepEqual([listIds(log), log.status], ["a", "saved"]);
});

test("a shape stays visible while the revisions before its save are fetched", async (context) => {
  const log = await openLog(context, createChanges(0, 1, [A]), createChanges(2, 3, [C]), createChanges(1, 3, [B, C]));
  const history = new Set();
  log.addEventListener("change", () => history.add(listIds(log)));
  log.submit([labelState.createPutOperation(C)]);
  await context.waitFor(() => assert.equal(log.status, "saved"), { interval: 1 });
  assert.deepEqual([...history], ["ac", "abc"]);
});

test("a shorter log on the server replaces the state", async (context) => {
  const log = await openLog(context, createChanges(0, 9, [A, B]), createChanges(0, 1, [C]));
  await log.refresh();
  assert.deepEqual([listIds(log), log.state.revision], ["c", 1]);
});
