import compile from "#engine-module";
import * as exported from "../wasm/engine.js";

let isLoaded = false;

/** Compiles on first use. */
export function wasm(): typeof exported {
  if (!isLoaded) exported.initSync({ module: compile() });
  isLoaded = true;
  return exported;
}
