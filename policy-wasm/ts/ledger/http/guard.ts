// Runs a handler at most once for each key, in a transaction that also holds its record.
//
// The primary key is what allows one commit. The lock only saves a duplicate from doing work that
// would be rolled back.

import { latest, type Reading, Stopwatch } from "../clock.js";
import {
  awaitEach,
  type Row,
  refuseAsync,
  type Session,
  type Steps,
  step,
} from "../database/database.js";
import { hasCode, LedgerError } from "../errors.js";
import { check } from "../options.js";
import { type Answer, failure, type Head, type Id, wasm } from "../rules.js";
import type { Store } from "../store.js";
import { sleep } from "../timers.js";
import type { EndpointOptions, RespondOptions, Served } from "./api.js";
import { answerTo, type Incoming, intentOf } from "./incoming.js";

const POLL_MS = 15;
const SAFE_METHODS: string[] = ["GET", "HEAD", "OPTIONS", "TRACE"];
/** Positions in a row from `lock_and_read`. */
export const REVISION = 6;
const NOW = 13;
const IS_LOCKED = 14;

/** A handler's response. */
export interface Handled {
  head: Head;
  body: Uint8Array | (() => Promise<Uint8Array>);
}

/** `abandon` says that the handler may still be using its transaction. */
export type Handler = (served: Served<unknown>, abandon: () => void) => Steps<Handled>;

export interface Outgoing extends Answer {
  head: Head;
  body: Uint8Array;
}

/** What is left to do once the transaction is over. */
type Afterwards = () => Outgoing | Promise<Outgoing>;

export type MayRespond<Asked extends unknown[]> = EndpointOptions<Asked> &
  Partial<Pick<RespondOptions<unknown, Asked, unknown>, "respond">>;

export function checkEndpoint({ database }: Store, handler: unknown, options: object): void {
  if (typeof handler !== "function") throw new TypeError("handler: expected a function");
  check("endpoint", options);
  refuseAsync(database, "a handler", handler);
}

export async function guard(
  store: Store,
  incoming: Incoming,
  keyHeader: string | undefined,
  handler: Handler,
): Promise<Outgoing> {
  try {
    const tenant = await incoming.tenant();
    if (SAFE_METHODS.includes(incoming.method))
      return await own(await read(store, tenant, handler));
    const body = await incoming.body(store.bounds.max_request_bytes);
    const key_header = keyHeader?.toLowerCase() ?? store.bounds.key_header;
    const { method, path } = incoming;
    const [id, budgetMs] = store.rules.identify({
      tenant,
      method,
      path,
      key_header,
      keys: incoming.header(key_header),
      spare_key: crypto.randomUUID(),
      budget: incoming.header("request-budget-ms")[0],
    });
    const intent = intentOf(incoming, incoming.query, body);
    return await new Guarded(store, id, intent, body, handler).run(budgetMs ?? undefined);
  } catch (error) {
    if (incoming.isForFramework(error)) throw error;
    return outgoing(answerTo(store, error));
  }
}

/** A request that changes nothing has no record. It needs a transaction only for an ORM's `tx`. */
function read({ database }: Store, tenant: string, handler: Handler): Promise<Handled> {
  const handle = (tx: unknown): Steps<Handled> =>
    handler(servedOf(tx, [tenant, "", ""], new Uint8Array()), () => {});
  if (!database.hasOrm) return awaitEach(handle(database.handle));
  return database.lending(function* inOrm(session: Session): Steps<Handled> {
    const handled = yield* session.lend(handle);
    yield session.commit();
    return handled;
  });
}

/** A handler may be passing on another service's answer, which does not speak for this one. */
export function headersOf({ head, marks }: Outgoing): Head["headers"] {
  const isOurs = (name: string): boolean =>
    name === "idempotent-result" || marks.some(([mark]: [string, string]) => mark === name);
  return [...head.headers.filter(([name]: [string, string]) => !isOurs(name)), ...marks];
}

export function outgoing(answer: Answer): Outgoing {
  return answer as Outgoing;
}

async function own({ head, body }: Handled, marks: Answer["marks"] = []): Promise<Outgoing> {
  return { head, body: typeof body === "function" ? await body() : body, marks };
}

function servedOf(tx: unknown, [tenant, key]: Id, body: Uint8Array): Served<unknown> {
  const text = (): string => new TextDecoder().decode(body);
  function json<Body>(): Body {
    try {
      return JSON.parse(text());
    } catch (cause) {
      throw new LedgerError("invalid", `the body is not JSON: ${(cause as Error).message}`, {
        cause,
      });
    }
  }
  return { tx, key, tenant, body, text, json };
}

export class Guarded {
  readonly #arrived: Stopwatch = new Stopwatch();

  constructor(
    private readonly store: Store,
    private readonly id: Id,
    private readonly intent: unknown,
    private readonly body: Uint8Array,
    private readonly handler: Handler,
  ) {}

  /** Waits a bounded time for the key. No connection is held between tries. */
  async run(budgetMs: number | undefined): Promise<Outgoing> {
    const { database, bounds } = this.store;
    for (;;) {
      // At that level, a read inside the transaction would conflict with other keys' requests.
      const replay = database.isSerializable && (await this.#replay());
      if (replay) return replay;
      const afterwards = await database.lending((it: Session) => this.#admit(it, budgetMs));
      if (afterwards) return afterwards();
      if (this.#arrived.elapsedMs >= bounds.wait_ms) throw failure("duplicate_running");
      await sleep(POLL_MS);
    }
  }

  /** The record's answer, if there is a record. */
  async #replay(): Promise<Outgoing | undefined> {
    const { database, sql, rules } = this.store;
    const [row] = await database.query(sql.served.read, this.id);
    return row && row[REVISION] !== null ? outgoing(rules.admit(row, this.intent)) : undefined;
  }

  /** Gives nothing if a duplicate holds the key. */
  *#admit(session: Session, budgetMs: number | undefined): Steps<Afterwards | undefined> {
    const { database, rules, sql, clock, finishing } = this.store;
    const lock = database.isSerializable ? sql.served.lock : sql.served.lock_and_read;
    const asked = new Stopwatch();
    const [row] = (yield* step(session.query(lock, this.id))) as [Row];
    const found = row[REVISION] === null ? undefined : row;
    if (found ? finishing.has(this.id.join("\n")) : !row[IS_LOCKED]) return undefined;
    if (found && session.lacksBytes) {
      return async () => (await this.#replay()) ?? this.#answerFromRecord();
    }
    const leftMs = budgetMs && Math.max(0, budgetMs - this.#arrived.elapsedMs);
    const answer: Answer | null = rules.admit(found, this.intent, leftMs);
    if (answer) return () => outgoing(answer);

    const reading = clock.note(row[NOW], asked);
    const handled = yield* this.#handle(session);
    const signal = wasm().served_signal(handled.head.status);
    if (signal === "success") return yield* this.#commit(session, handled, reading);
    return () => (signal === "rejected" ? this.#reject(handled, reading) : own(handled));
  }

  /** A handler that lets the ledger's own rejection through has answered with it. */
  *#handle(session: Session): Steps<Handled> {
    try {
      return yield* session.lend((tx: unknown) =>
        this.handler(servedOf(tx, this.id, this.body), () => session.abandon()),
      );
    } catch (error) {
      if (!hasCode(error, "invalid", "key_reused")) throw error;
      return outgoing(answerTo(this.store, error));
    }
  }

  *#commit(session: Session, handled: Handled, reading: Reading): Steps<Afterwards> {
    const { database, sql, finishing } = this.store;
    const { head, body: given } = handled;
    const canWait = !database.isSynchronous;
    const body = typeof given !== "function" ? given : canWait ? yield* step(given()) : undefined;
    const now = latest(reading);
    const [values, { marks }] = this.#conclude(head, body, now);
    try {
      yield session.commit(sql.served.insert_or_fail, values);
    } catch (error) {
      if (hasCode(error, "handler_failed")) throw error;
      // A duplicate can commit between this one's read and its lock, which is no fault.
      const hasRival = Object(Object(error).cause).constraint === "indoubt_operations_pkey";
      return () => (hasRival ? this.#answerFromRecord() : this.#resolveCommit(error));
    }
    if (body) return () => own({ head, body }, marks);
    finishing.add(this.id.join("\n"));
    return () =>
      this.#storeResponse(handled, now).finally(() => finishing.delete(this.id.join("\n")));
  }

  /** A `Response` gives its body only asynchronously, so on SQLite that follows the commit. */
  async #storeResponse(handled: Handled, now: number): Promise<Outgoing> {
    const { database, sql } = this.store;
    try {
      const response = await own(handled);
      const [values, { marks }] = this.#conclude(response.head, response.body, now);
      await database.query(sql.served.replace, values);
      return { ...response, marks };
    } catch (error) {
      this.store.report("a request committed, and its response was not stored", error);
      return this.#answerFromRecord();
    }
  }

  async #reject(handled: Handled, reading: Reading): Promise<Outgoing> {
    const response = await own(handled);
    const [values, { marks }] = this.#conclude(response.head, response.body, latest(reading));
    const [inserted] = await this.store.database.query(this.store.sql.served.insert, values);
    return inserted ? { ...response, marks } : this.#answerFromRecord();
  }

  /** The lost transaction holds its lock until it ends, so a read after taking that is final. */
  async #resolveCommit(cause: unknown): Promise<Outgoing> {
    const { database, sql, bounds } = this.store;
    const { id } = this;
    function* tryLock(session: Session): Steps<unknown> {
      return (yield* step(session.query(sql.served.lock, id)))[0]?.[IS_LOCKED];
    }
    this.store.report("a request's commit failed, or got no answer", cause);
    const since = new Stopwatch();
    const isOver = (): Promise<unknown> =>
      database.transaction(sql.begin_own, tryLock).catch(() => true);
    while (since.elapsedMs < bounds.wait_ms && !(await isOver())) await sleep(POLL_MS);
    return this.#answerFromRecord();
  }

  /** This request may have committed, so no fault here may be answered as "it was not run". */
  async #answerFromRecord(): Promise<Outgoing> {
    const answer = await this.#replay().catch(() => undefined);
    if (answer) return answer;
    throw new LedgerError("ledger_unavailable", "the request's record could not be read back");
  }

  #conclude(head: Head, body: Uint8Array | undefined, now: number): [values: Row, Answer] {
    const [columns, answer] = this.store.rules.conclude(this.intent, head, body, now);
    return [[...this.id, ...columns], answer];
  }
}
