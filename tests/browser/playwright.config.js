import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  // The headless shell draws no window for each test, so it is quicker.
  const onPath = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
  const chromium = process.env.CHROMIUM || onPath;
  if (!chromium) {
    throw new Error(
      "The browser tests need Chromium: put it on PATH, or set CHROMIUM to its path.",
    );
  }
  return chromium;
}

export default defineConfig({
  globalSetup: "./site.js",
  outputDir: "../../test-results",
  forbidOnly: true,
  workers: 2,
  // A test that passes only the second time is still reported, as flaky.
  retries: 1,
  // Only a hang should fail on time, however busy the machine is.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    viewport: { width: 1280, height: 800 },
    screenshot: "only-on-failure",
    launchOptions: { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] },
  },
});
