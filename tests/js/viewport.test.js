import assert from "node:assert/strict";
import test from "node:test";
import { Viewport } from "../../lib/paarvai/ui/static/viewport.js";

function createViewport() {
  const stage = { clientWidth: 416, clientHeight: 416, getBoundingClientRect: () => ({ left: 0, top: 0 }) };
  const viewport = Object.assign(new Viewport(stage, () => {}), { size: [800, 400] });
  viewport.fit();
  return viewport;
}

const toImage = (viewport, clientX, clientY) => viewport.getImagePoint({ clientX, clientY });

test("fit centers the image inside the margin", () => {
  const { scale, x, y } = createViewport();
  assert.deepEqual([scale, x, y], [0.5, 8, 108]);
});

test("zoom keeps its center fixed and limits the scale", () => {
  const viewport = createViewport();
  const before = toImage(viewport, 100, 200);
  viewport.zoom(1000, [100, 200]);
  assert.deepEqual([viewport.scale, toImage(viewport, 100, 200)], [40, before]);
});

test("a pinch keeps the image under both fingers", () => {
  const viewport = createViewport();
  const before = [toImage(viewport, 100, 200), toImage(viewport, 200, 200)];
  viewport.followTouch([200, 200], [300, 200], [100, 200]);
  assert.deepEqual([toImage(viewport, 100, 200), toImage(viewport, 300, 200)], before);
});
