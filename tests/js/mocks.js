// Test doubles for browser APIs and the server.

/** Return a Storage whose own keys are its entries, as in a browser. It throws past `maxEntryCount`. */
export function createStorage(maxEntryCount = Infinity) {
  return Object.create({
    getItem(key) {
      return this[key] ?? null;
    },
    setItem(key, value) {
      if (Object.keys(this).length >= maxEntryCount) throw new DOMException("", "QuotaExceededError");
      this[key] = value;
    },
    removeItem(key) {
      delete this[key];
    },
  });
}

/** Replace `fetch` for one test. `respond(url, body)` returns a Response. The returned list records each request. */
export function mockServer(context, respond) {
  const requests = [];
  context.mock.method(globalThis, "fetch", async (url, options) => {
    const body = options.body && (await new Response(options.body).json());
    requests.push({ url, body });
    return respond(url, body);
  });
  return requests;
}

export function createBox(id, points = "0 0 10 10", fields = {}) {
  return { kind: "box", label: "text", points, radius: 0, text: "", id, beneath: false, ...fields };
}

export function createChanges(base_revision, revision, shapes, removed_ids = []) {
  return { base_revision, revision, shapes, removed_ids, marks: {}, can_undo: true, can_redo: false };
}
