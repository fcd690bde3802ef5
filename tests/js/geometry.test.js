import assert from "node:assert/strict";
import test from "node:test";
import * as geometry from "../../lib/paarvai/ui/static/geometry.js";
import { createBox } from "./mocks.js";

const TRIANGLE = createBox("triangle", "0 0 10 0 0 10", { kind: "polygon" });
const ERASER = createBox("eraser", "0 5 10 5", { kind: "stroke", label: "erase", radius: 2 });

test("points are rounded to hundredths", () => {
  assert.equal(geometry.translateShape(createBox("a"), [1 / 3, -2]).points, "0.33 -2 10.33 8");
});

test("bounds include a stroke's radius and accept any two opposite corners", () => {
  assert.deepEqual(geometry.getBounds(ERASER), [-2, 3, 12, 7]);
  assert.deepEqual(geometry.getBounds(createBox("a", "9 1 2 6")), [2, 1, 9, 6]);
});

test("containsPoint follows the outline and the tolerance", () => {
  assert.ok(geometry.containsPoint(TRIANGLE, [4, 4]));
  assert.ok(!geometry.containsPoint(TRIANGLE, [6, 6]));
  assert.ok(geometry.containsPoint(TRIANGLE, [6, 6], 1.5));
  assert.ok(geometry.containsPoint(ERASER, [11.5, 5]));
  assert.ok(!geometry.containsPoint(ERASER, [11.5, 6.5]));
});

test("an eraser stroke hides only the shapes before it", () => {
  const box = createBox("a");
  assert.equal(geometry.findVisibleShape([box, ERASER], [5, 5], 0), undefined);
  assert.equal(geometry.findVisibleShape([box, ERASER], [5, 1], 0), box);
  assert.equal(geometry.findVisibleShape([ERASER, box], [5, 5], 0), box);
});

test("a drawn shape is visible over a later one that is beneath", () => {
  const shapes = [createBox("drawn"), createBox("accepted", "0 0 10 10", { beneath: true })];
  assert.equal(geometry.findVisibleShape(shapes, [5, 5], 0).id, "drawn");
});

test("a simplified path is shorter and stays within the tolerance", () => {
  const path = Array.from({ length: 200 }, (_, x) => [x, 20 * Math.sin(x / 15)]);
  const simplified = geometry.simplifyPath(path, 0.5);
  const stroke = geometry.createShape("stroke", "text", simplified, 0.51);
  assert.ok(simplified.length < 40);
  assert.ok(path.every((point) => geometry.containsPoint(stroke, point)));
});

test("a box's handle keeps the opposite corner fixed", () => {
  assert.equal(geometry.getHandles(createBox("a"), false)[1].moveTo([20, -5]).points, "0 10 20 -5");
});

test("a midpoint inserts a vertex, and a triangle keeps its three", () => {
  const handles = geometry.getHandles(TRIANGLE, false);
  assert.deepEqual(handles[4].position, [5, 0]);
  assert.equal(handles[4].moveTo([5, -3]).points, "0 0 5 -3 10 0 0 10");
  assert.equal(handles[0].remove(), TRIANGLE);
  assert.equal(geometry.getHandles(TRIANGLE, true).length, 3);
});
