import assert from "node:assert/strict";
import test from "node:test";

import { observe } from "./verifier.mjs";

test("it finds the lines that hold the text", async () => {
  const reply = await observe({ text: "paid", params: {} }, { file: "sample.txt" });
  assert.deepEqual(reply.observation, { count: 1, lines: ["order 1 paid"] });
});
