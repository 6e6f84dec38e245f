// Checks what callers pass, before anything is sent.

import type { CallOptions, ClientOptions, HookContext, Hooks, RunOptions } from "./api.js";
import type { ResumeToken } from "./generated.js";
import { Identity } from "./identity.js";
import { NONE, type Terms } from "./machine.js";
import { copy_token, Flag, key_to_header } from "./wasm/client.js";

type Check = readonly [expected: string, holds: (value: unknown) => boolean];
type Checks = ReadonlyMap<string, Check>;

const MAX_TOKEN_LENGTH = 4096;
/** One more than a key can have, so that a huge one is refused without being copied into wasm. */
const OVERLONG_KEY = 256;

const FUNCTION: Check = ["a function", (value: unknown) => typeof value === "function"];
const BOOLEAN: Check = ["true or false", (value: unknown) => typeof value === "boolean"];
const SIZE: Check = [
  "a number from 0",
  (value: unknown) => typeof value === "number" && value >= 0,
];

const HOOKS = { reconcile: FUNCTION, cancel: FUNCTION };
const BODY = { maxBodyBytes: SIZE, stream: BOOLEAN };
const CALL: Record<keyof CallOptions<unknown>, Check> = {
  ...HOOKS,
  key: ["a string", (value: unknown) => typeof value === "string"],
  fresh: BOOLEAN,
  resume: ["a resume token or its JSON", (value: unknown) => value !== null],
  budgetMs: ["a number", (value: unknown) => typeof value === "number" && !Number.isNaN(value)],
  signal: [
    "an AbortSignal",
    (value: unknown) => value === null || !!(value as AbortSignal).addEventListener,
  ],
};

function checks<Options>(table: Record<keyof Options, Check>): Checks {
  return new Map(Object.entries(table));
}

export const CLIENT_OPTIONS: Checks = checks<ClientOptions>({
  ...HOOKS,
  ...BODY,
  onEvent: FUNCTION,
  classify: FUNCTION,
  fetch: FUNCTION,
});
export const RUN_OPTIONS: Checks = checks<RunOptions<unknown>>({ ...CALL, classify: FUNCTION });
export const FETCH_OPTIONS: Checks = checks({ ...CALL, ...BODY });

export function checkOptions(options: unknown, known: Checks): void {
  if (typeof options !== "object" || options === null) {
    throw new TypeError("options: expected an object");
  }
  for (const name in options) {
    const value: unknown = options[name as keyof typeof options];
    const check = known.get(name);
    if (!check) {
      throw new TypeError(`${name}: unknown option; there are ${[...known.keys()].join(", ")}`);
    }
    if (value !== undefined && !check[1](value)) {
      throw new TypeError(`${name}: expected ${check[0]}`);
    }
  }
}

/** Everything about one call but its work. */
export interface Setup extends Terms, Hooks<unknown> {
  identity: Identity;
  signal: AbortSignal | null | undefined;
  request: HookContext["request"];
}

export function setUp(options: CallOptions<unknown>, client: ClientOptions): Setup {
  const { reconcile = client.reconcile, cancel = client.cancel, budgetMs } = options;
  const token = options.resume === undefined ? undefined : readToken(options.resume);
  const key = options.key ?? token?.key;
  if (key !== undefined) key_to_header(key.slice(0, OVERLONG_KEY));
  if (token && key !== token.key) {
    throw new TypeError("key: it differs from the key in the resume token");
  }
  const supplied = options.key !== undefined && !options.fresh;
  return {
    flags:
      (supplied ? Flag.SuppliedKey : 0) |
      (reconcile ? Flag.CanReconcile : 0) |
      (cancel ? Flag.CanCancel : 0),
    budgetMs: budgetMs === undefined ? NONE : Math.max(0, budgetMs),
    token,
    unixMs: token ? Date.now() : 0,
    reconcile,
    cancel,
    identity: new Identity(key),
    signal: options.signal,
    request: undefined,
  };
}

function readToken(given: ResumeToken | string): ResumeToken {
  if (typeof given !== "string") return copy_token(given);
  let parsed: unknown;
  try {
    parsed = JSON.parse(given.slice(0, MAX_TOKEN_LENGTH).trim());
  } catch (cause) {
    throw new TypeError(`resume: expected JSON of up to ${MAX_TOKEN_LENGTH} characters`, { cause });
  }
  return copy_token(parsed);
}
