// The page's worker. It is given one job, and the page ends it.

importScripts("./worker.js");

self.onmessage = async ({ data }) => {
  try {
    await wasm_bindgen({ module_or_path: "./worker_bg.wasm" });
    wasm_bindgen.work(data, (update) => self.postMessage(update));
  } catch (error) {
    // A rejected promise would never reach the page, and an error event does.
    self.reportError(error);
  }
};
