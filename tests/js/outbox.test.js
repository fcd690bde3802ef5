import assert from "node:assert/strict";
import test from "node:test";
import { Outbox } from "../../lib/paarvai/ui/static/outbox.js";
import { createStorage, mockServer } from "./mocks.js";

const listVerbs = (body) => Object.values(body).map(([operation]) => operation.verb);

test("an entry in the format of version 0.1 is delivered to its URL", async (context) => {
  const storage = createStorage();
  const key = "paarvai:w:outbox:1700000000000:ab";
  const operations = [{ verb: "undo", id: "cd" }];
  storage.setItem(key, JSON.stringify({ key, url: "/labels/a", action: "ab", operations }));
  storage.setItem("paarvai:other:outbox:1:ef", JSON.stringify({ url: "/other" }));
  const requests = mockServer(context, () => Response.json({}));
  await new Outbox("w", storage).flush();
  assert.deepEqual(requests, [{ url: "/labels/a", body: { ab: operations } }]);
  assert.deepEqual(Object.keys(storage), ["paarvai:other:outbox:1:ef"]);
});

test("actions survive an outage in order, also past the storage quota", async (context) => {
  let isOnline = false;
  const requests = mockServer(context, () => (isOnline ? Response.json({}) : Response.error()));
  const outbox = new Outbox("w", createStorage(1));
  for (const verb of ["put", "undo", "redo"]) outbox.enqueue("/a", [{ verb }]);
  assert.equal(await outbox.waitUntilSettled(), "offline");
  assert.ok(outbox.hasVolatileEntries);
  isOnline = true;
  await outbox.flush();
  assert.deepEqual(listVerbs(requests.at(-1).body), ["put", "undo", "redo"]);
  assert.deepEqual([outbox.getStatus(), outbox.hasVolatileEntries], ["saved", false]);
});

for (const status of [400, 403]) {
  test(`HTTP ${status} drops only the rejected action of a batch`, async (context) => {
    const [saved, rejections] = [[], []];
    mockServer(context, (_, body) => {
      if (listVerbs(body).includes("delete")) return Response.json({ error: "Not yours." }, { status });
      saved.push(...listVerbs(body));
      return Response.json({});
    });
    const outbox = new Outbox("w", createStorage());
    outbox.subscribe(({ rejection }) => rejection && rejections.push(rejection));
    for (const verb of ["put", "mark", "delete", "undo"]) outbox.enqueue("/a", [{ verb }]);
    assert.equal(await outbox.waitUntilSettled(), "saved");
    assert.deepEqual([saved, rejections], [["put", "mark", "undo"], ["Not yours."]]);
  });
}

test("a URL that keeps failing neither loses its action nor delays another", async (context) => {
  mockServer(context, (url) => Response.json({ error: "Gone." }, { status: url === "/a" ? 404 : 200 }));
  const outbox = new Outbox("w", createStorage());
  for (const url of ["/a", "/b"]) outbox.enqueue(url, [{ verb: "put" }]);
  assert.equal(await outbox.waitUntilSettled("/b"), "saved");
  assert.deepEqual([outbox.getStatus("/a"), outbox.getError("/a")], ["offline", "Gone."]);
});
