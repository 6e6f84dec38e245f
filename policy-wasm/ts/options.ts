// Checks what callers pass, before anything is sent.

import type {
  AdapterOptions,
  CallOptions,
  ClientOptions,
  HookContext,
  Hooks,
  RunOptions,
} from "./api.js";
import type { ResumeToken } from "./generated.js";
import { Identity } from "./identity.js";
import type { Lane } from "./lane.js";
import { NONE, type Terms } from "./machine.js";
import { copy_token, Flag } from "./wasm/client.js";
import { instance } from "./wasm.js";

export type Check = readonly [expected: string, holds: (value: unknown) => boolean];
export type Checks = ReadonlyMap<string, Check>;

const MAX_TOKEN_LENGTH = 4096;
/** One more than a key can have, so that a huge one is refused without being copied into wasm. */
const OVERLONG_KEY = 256;

export const FUNCTION: Check = ["a function", (value: unknown) => typeof value === "function"];
export const TEXT: Check = ["a string", (value: unknown) => typeof value === "string"];
export const BOOLEAN: Check = ["true or false", (value: unknown) => typeof value === "boolean"];
const SIZE: Check = [
  "a number from 0",
  (value: unknown) => typeof value === "number" && value >= 0,
];

const HOOKS = { reconcile: FUNCTION, cancel: FUNCTION, classifyResult: FUNCTION };
const BODY = { maxBodyBytes: SIZE, stream: BOOLEAN, idleTimeoutMs: SIZE };
const CALL: Record<keyof CallOptions<unknown> | "classifyResult", Check> = {
  ...HOOKS,
  key: TEXT,
  fresh: BOOLEAN,
  resume: ["a resume token or its JSON", (value: unknown) => value !== null],
  budgetMs: ["a number", (value: unknown) => typeof value === "number" && !Number.isNaN(value)],
  signal: [
    "an AbortSignal",
    (value: unknown) => value === null || !!(value as AbortSignal).addEventListener,
  ],
};

export function checks<Options>(table: Record<keyof Options, Check>): Checks {
  return new Map(Object.entries(table));
}

export const CLIENT_OPTIONS: Checks = checks<ClientOptions>({
  ...HOOKS,
  ...BODY,
  name: TEXT,
  onEvent: FUNCTION,
  telemetry: FUNCTION,
  classify: FUNCTION,
  fetch: FUNCTION,
});
export const RUN_OPTIONS: Checks = checks<RunOptions<unknown>>({ ...CALL, classify: FUNCTION });
export const FETCH_OPTIONS: Checks = checks({ ...CALL, ...BODY });
export const ADAPTER_OPTIONS: Checks = checks<AdapterOptions>({
  fresh: BOOLEAN,
  onOutcome: FUNCTION,
});

/** The fields of the platform's that nearly every request has. */
export const PLAIN_FIELDS: string[] = ["method", "headers", "body"];

let ownNames: Set<string> | undefined;

const plain = (name: string): string => name.replace(/[_-]|\..*/g, "").toLowerCase();

/** Each runtime has `fetch` options of its own, so only a name that is one of ours is refused. */
export function checkFetchInit(init: object): void {
  const { settings } = instance();
  ownNames ??= new Set(
    ["idempotencyKey", ...settings, ...CLIENT_OPTIONS.keys(), ...FETCH_OPTIONS.keys()].map(plain),
  );
  for (const name of Object.keys(init)) {
    if (!FETCH_OPTIONS.has(name) && !PLAIN_FIELDS.includes(name) && ownNames.has(plain(name)))
      checkOptions({ [name]: 0 }, FETCH_OPTIONS);
  }
}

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
  /** A `Request`'s signal stops following its source once the `Request` has been collected. */
  signalOwners?: unknown[];
  /** Set when the call ends in doubt, or without its result. */
  tokenForRepeat?: ResumeToken;
}

/** `carried` is the key in the request's own header or body. */
export function setUp(lane: Lane, options: CallOptions<unknown>, carried?: string): Setup {
  const { reconcile = lane.options.reconcile, cancel = lane.options.cancel, budgetMs } = options;
  const token = options.resume === undefined ? undefined : readToken(options.resume);
  const given = options.key ?? carried;
  const key = (given ?? token?.key)?.slice(0, OVERLONG_KEY);
  if (key !== undefined) {
    lane.machine.dependency.check_key(
      key,
      carried?.slice(0, OVERLONG_KEY) ?? key,
      token?.key ?? key,
    );
  }
  const supplied = given !== undefined && !options.fresh;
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
