// One listener for each signal, however many calls share it: Node warns at the eleventh.

import { builtIn, isBrowser } from "./runtime.js";

interface Watch {
  onAbort: Set<() => void>;
  listener: () => void;
}

const watches: WeakMap<AbortSignal, Watch> = new WeakMap();

/** Calls `onAbort` when the signal aborts, until the returned function is called. */
export function watchAbort(signal: AbortSignal, onAbort: () => void): () => void {
  const watch = watches.get(signal) ?? startWatching(signal);
  watch.onAbort.add(onAbort);
  return () => {
    watch.onAbort.delete(onAbort);
    if (watch.onAbort.size === 0) {
      signal.removeEventListener("abort", watch.listener);
      watches.delete(signal);
    }
  };
}

function startWatching(signal: AbortSignal): Watch {
  const onAbort = new Set<() => void>();
  const listener = (): void => {
    for (const notify of onAbort) notify();
  };
  const watch = { onAbort, listener };
  signal.addEventListener("abort", listener);
  watches.set(signal, watch);
  return watch;
}

export function timeoutError(what: string): DOMException {
  return new DOMException(`${what} timed out.`, "TimeoutError");
}

/** Under jsdom the global class is jsdom's, and Node's `fetch` refuses its signals. */
export function newController(): AbortController {
  const isJsdom = (globalThis as { document?: unknown }).document !== undefined && !isBrowser();
  type Util = { transferableAbortController(): AbortController };
  const nodesOwn = isJsdom ? builtIn<Util>("util")?.transferableAbortController() : undefined;
  return nodesOwn ?? new AbortController();
}
