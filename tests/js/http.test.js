import assert from "node:assert/strict";
import test from "node:test";
import { CoalescingLoader, fetchJson, RequestError } from "../../lib/paarvai/ui/static/http.js";
import { mockServer } from "./mocks.js";

test("only a JSON error reply has a status", async (context) => {
  const replies = [Response.json({ error: "No." }, { status: 403 }), new Response("Forbidden", { status: 403 })];
  mockServer(context, () => replies.shift());
  await assert.rejects(fetchJson("/a"), { message: "No.", status: 403 });
  await assert.rejects(fetchJson("/a"), { message: "The server does not answer.", status: 0 });
});

test("refreshes during a load cause exactly one more load", async () => {
  const staleFlags = [];
  const loader = new CoalescingLoader(async () => {
    await new Promise(setImmediate);
    staleFlags.push(loader.isStale);
  });
  loader.refresh();
  loader.refresh();
  await loader.refresh();
  assert.deepEqual([staleFlags, loader.isLoading], [[true, false], false]);
});

test("a failed load is recorded until one succeeds", async () => {
  const errors = [new RequestError("Busy.", 503)];
  const loader = new CoalescingLoader(async () => {
    if (errors.length) throw errors.pop();
  });
  await loader.refresh();
  assert.equal(loader.error.message, "Busy.");
  await loader.refresh();
  assert.equal(loader.error, null);
});
