// Checks what callers pass, before anything is stored.

import {
  BOOLEAN,
  type Check,
  type Checks,
  checkOptions,
  checks,
  FUNCTION,
  TEXT,
} from "../options.js";
import type { CallId } from "./calls/api.js";
import { type Id, wasm } from "./rules.js";

/** More than any name has, so that a huge one is refused without being copied into wasm. */
const OVERLONG_NAME = 1025;

const OBJECT: Check = ["an object", (value: unknown) => typeof value === "object" && !!value];
const TRANSACTION: Check = ["a transaction", (value: unknown) => Object(value) === value];
const CLOCK: Check = [
  "testClock() from indoubt/testing",
  (value: unknown) => Number.isFinite(Object(value).now?.()),
];
const SCHEMA: Check = ["a schema's name", (value: unknown) => TEXT[1](value) && value !== ""];
const COUNT: Check = [
  "a whole number from 0",
  (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0,
];
const NAME: Check = ["a string or a whole number", (value: unknown) => textOf(value) !== undefined];
const PRIORITY: Check = [
  '"normal" or "low"',
  (value: unknown) => value === "normal" || value === "low",
];
const STAGE: Check = [
  '"pending", "waiting" or "review"',
  (value: unknown) => ["pending", "waiting", "review"].includes(value as string),
];
const ANYTHING: Check = ["", () => true];
const SIGNAL: Check = ["an AbortSignal", (value: unknown) => value instanceof AbortSignal];
const TENANT: Check = [
  "a name, or a function that gives one",
  (value: unknown) => typeof value === "string" || typeof value === "function",
];
const TENANT_OF_REQUEST: Check = [
  "a function that gives the caller's tenant, or any caller could read any key's result",
  FUNCTION[1],
];

const KEY = { key: TEXT, tenant: TEXT };
const NEW_CALL = { ...KEY, wireKey: TEXT, traceparent: TEXT };
const PAGE = { limit: COUNT, offset: COUNT };
const HOOKS = {
  reconcile: FUNCTION,
  onSettled: FUNCTION,
  classifyResult: FUNCTION,
  limits: OBJECT,
  reference: ["a JSON pointer, or a function", TENANT[1]] satisfies Check,
};

/** Each function's options, and those among them that it needs. */
const OPTIONS = {
  ledger: [
    checks({
      onError: FUNCTION,
      onReview: FUNCTION,
      prepare: BOOLEAN,
      schema: SCHEMA,
      transaction: FUNCTION,
      clock: CLOCK,
    }),
  ],
  request: [checks({ request: FUNCTION, ...HOOKS }), "request"],
  run: [checks({ run: FUNCTION, classify: FUNCTION, ...HOOKS }), "run"],
  call: [checks({ ...NEW_CALL, signal: SIGNAL }), "key"],
  enqueue: [checks({ ...NEW_CALL, priority: PRIORITY, tx: TRANSACTION }), "key"],
  batch: [checks({ priority: PRIORITY, tx: TRANSACTION })],
  member: [checks({ ...NEW_CALL, payload: ANYTHING }), "key"],
  key: [checks(KEY), "key"],
  outcome: [checks({ ...KEY, wait: ANYTHING }), "key"],
  reported: [checks({ ...KEY, operation: TEXT, wireKey: TEXT, reference: NAME }), "operation"],
  report: [checks({ result: ANYTHING, tx: TRANSACTION })],
  webhook: [checks({ source: TEXT, verify: FUNCTION, id: FUNCTION }), "source", "verify", "id"],
  settle: [checks({ signal: SIGNAL })],
  due: [checks({ within: ["a length of time", () => true] }), "within"],
  page: [checks(PAGE)],
  list: [checks({ ...PAGE, operation: TEXT, tenant: TEXT, stage: STAGE })],
  resolve: [checks({ by: TEXT, result: ANYTHING }), "by"],
  reopen: [checks({ by: TEXT }), "by"],
  endpoint: [checks({ tenant: TENANT, keyHeader: TEXT, respond: FUNCTION }), "tenant"],
  routes: [checks({ tenant: TENANT_OF_REQUEST }), "tenant"],
} satisfies Record<string, [Checks, ...string[]]>;

export function check(kind: keyof typeof OPTIONS, options: object | undefined = {}): void {
  const [known, ...needed]: [Checks, ...string[]] = OPTIONS[kind];
  checkOptions(options, known);
  const missing = needed.find((name: string) => options[name as keyof object] === undefined);
  if (missing) throw new TypeError(`${missing}: expected ${known.get(missing)?.[0]}`);
}

/** Some providers number their objects and events. */
export function textOf(id: unknown): string | undefined {
  const isName = typeof id === "string" || typeof id === "bigint" || Number.isSafeInteger(id);
  return isName ? String(id).slice(0, OVERLONG_NAME) : undefined;
}

export function shortName(what: string, name: unknown): string {
  if (typeof name !== "string") throw new TypeError(`${what}: expected a string`);
  return name.slice(0, OVERLONG_NAME);
}

export function identify({ tenant, key, operation }: CallId): Id {
  const owner = tenant === undefined ? tenant : shortName("tenant", tenant);
  const id = wasm().identity(owner, shortName("key", key), shortName("operation", operation));
  return id as unknown as Id;
}
