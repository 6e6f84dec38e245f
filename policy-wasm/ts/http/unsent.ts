// Whether a failed `fetch` provably left its request unprocessed. Only Node says enough to tell.

import { builtIn } from "../runtime.js";
import { was_not_processed } from "../wasm/client.js";

interface ConnectError {
  error: object;
  connectParams: { host: string };
}

interface Channels {
  subscribe?(channel: string, listener: (message: ConnectError) => void): void;
}

/** The host that each error was connecting to. */
let connectErrors: WeakMap<object, string> | undefined;

/** A reset in a TLS handshake is the same error as one after a commit. Undici reports which it was. */
export function watchConnects(): void {
  if (connectErrors) return;
  connectErrors = new WeakMap();
  builtIn<Channels>("diagnostics_channel")?.subscribe?.(
    "undici:client:connectError",
    ({ error, connectParams }: ConnectError) => {
      connectErrors?.set(Object(error), connectParams.host);
    },
  );
}

/** Give `url` if a custom `fetch` was used, since that may have failed on a request of its own. */
export function wasUnsent(error: unknown, url: string | undefined): boolean {
  const cause: object = Object((error as Error | null)?.cause);
  const host = connectErrors?.get(cause);
  if (host !== undefined)
    return url === undefined || (URL.canParse(url) && host === new URL(url).host);
  // Node has one error for each address that it tried.
  const { name, errors, cause: inner } = cause as AggregateError;
  // A proxy's refusal of a tunnel comes as the cause of a cancellation.
  const only = cause instanceof DOMException ? inner : cause;
  const tries: unknown[] = name === "AggregateError" ? errors : [only];
  const isUnsent = (failure: unknown): boolean => {
    const { code, syscall, message } = Object(failure) as Record<string, unknown>;
    return was_not_processed(String(code), String(syscall), String(message));
  };
  return tries.length > 0 && tries.every(isUnsent);
}
