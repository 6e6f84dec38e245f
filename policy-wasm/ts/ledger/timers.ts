import { cancel } from "../alarm.js";

declare function setImmediate(then: () => void): unknown;
declare function clearImmediate(immediate: unknown): void;

/** A longer timer would fire at once. */
const LONGEST_MS = 2 ** 31 - 1;

export function after(ms: number, then: () => void): ReturnType<typeof setTimeout> {
  return setTimeout(then, Math.min(ms, LONGEST_MS));
}

/** Calls `then` once pending I/O has begun, and gives a function that calls that off. */
export function soon(then: () => void): () => void {
  const immediate = setImmediate(then);
  return () => clearImmediate(immediate);
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve: () => void) => after(ms, resolve));
}

export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** Rejects with what `onLate` returns if `pending` takes too long. It cannot stop `pending`. */
export function within<Value>(
  ms: number,
  pending: Value | PromiseLike<Value>,
  onLate: () => unknown,
): Value | Promise<Value> {
  if (!isPromise(pending)) return pending;
  return new Promise((resolve: (value: Value) => void, reject: (error: unknown) => void) => {
    const timer = after(ms, () => reject(onLate()));
    const stop = (): void => cancel(timer);
    Promise.resolve(pending as PromiseLike<Value>)
      .then(resolve, reject)
      .then(stop);
  });
}
