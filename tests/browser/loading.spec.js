import { gzipSync } from "node:zlib";
import { expect, test } from "@playwright/test";

const SIZE_LIMIT = 600_000;

for (const extension of ["wasm", "js"]) {
  test(`the page says so if its .${extension} file does not load`, async ({ page }) => {
    await page.route(`**/*.${extension}`, (route) => route.abort());
    await page.goto(process.env.PLAYGROUND_URL);
    await expect(page.getByRole("alert")).toContainText("could not load its WebAssembly engine");
    await expect(page.getByText("Loading the engine")).toBeHidden();
  });
}

test("the first view is at most 600 KB gzipped", async ({ page, request }) => {
  const urls = new Set();
  page.on("request", (sent) => urls.add(sent.url()));
  await page.goto(process.env.PLAYGROUND_URL);
  await expect(page.getByTestId("retry-advice")).toBeVisible();
  await expect(page.getByText("Loading the engine")).toBeHidden();
  let size = 0;
  for (const url of urls) size += gzipSync(await (await request.get(url)).body()).length;
  console.log(`First view: ${Math.round(size / 1000)} KB gzipped`);
  expect(size).toBeLessThanOrEqual(SIZE_LIMIT);
});

for (const file of ["worker-start.js", "worker_bg.wasm"]) {
  test(`a storm says so if ${file} does not load`, async ({ page, context }) => {
    await context.route(`**/${file}`, (route) => route.abort());
    await page.goto(`${process.env.PLAYGROUND_URL}#v1/storm`);
    await expect(page.getByText("The worker could not load")).toBeVisible();
    await expect(page.getByRole("button", { name: "Run the storm" })).toBeEnabled();
  });
}
