import { smoke } from "./smoke.js";

test("the package works under vitest", async () => {
  expect(await smoke()).toMatch(/^succeeded,2/);
});
