// Making durable calls of one operation.

import {
  awaitEach,
  inTransactionOf,
  type Queries,
  type Session,
  type Steps,
} from "../database/database.js";
import { LedgerError, type LedgerErrorCode } from "../errors.js";
import { exactJson } from "../json.js";
import { check, identify, shortName } from "../options.js";
import { failure, type Id, type Proposal, wasm } from "../rules.js";
import type { Defined, Store } from "../store.js";
import { sleep } from "../timers.js";
import type {
  CallKey,
  Durable,
  DurableCallOptions,
  DurableOutcome,
  EnqueueOptions,
  NewCallOptions,
  OutcomeOptions,
} from "./api.js";
import { Driver, takeTurn } from "./driver.js";
import { nameOf } from "./rows.js";

const PART = 500;

type Member = NewCallOptions & { payload: unknown };

export function durable(
  store: Store,
  defined: Defined,
): Record<keyof Durable<never, never>, unknown> {
  const { database, bounds } = store;
  const idOf = (call: CallKey): Id => identify({ ...call, operation: defined.name });

  /** With no caller, it only enqueues. */
  function* record(
    driver: Driver,
    given: unknown,
    options: NewCallOptions & EnqueueOptions,
  ): Steps<DurableOutcome> {
    const wire_key = options.wireKey && shortName("wireKey", options.wireKey);
    const payload = exactJson("payload", given, bounds.max_payload_bytes);
    if (payload === undefined) throw failure({ payload_too_large: bounds.max_payload_bytes });
    const traceparent = options.traceparent ?? defined.lane.options.telemetry?.traceparent?.();
    const has_low_priority = options.priority === "low";
    const proposal: Proposal = { payload, wire_key, has_low_priority, traceparent };
    driver.payload = payload;
    if (driver.reading.time === 0) yield* driver.readClock();
    return yield* driver.run(driver.caller ? { call: proposal } : { enqueue: proposal });
  }

  function* enqueueIn(on: Queries, driver: Driver, call: Member & EnqueueOptions): Steps<boolean> {
    if ((yield* record(driver, call.payload, call)).is_replay) return false;
    const name = driver.id.join("\n");
    if (on.loan) store.uncommitted.add(name);
    on.loan?.onEnd(() => store.uncommitted.delete(name));
    return true;
  }

  /** A handler that waited for its own call would wait for its own commit. */
  function committedId(call: CallKey, code: LedgerErrorCode): Id {
    const id = idOf(call);
    if (!store.uncommitted.has(id.join("\n"))) return id;
    const why = "is in a handler's or a hook's transaction, which has not committed";
    const advice = "to answer from its outcome, give the endpoint `respond`";
    throw new LedgerError(code, `${nameOf(id)} ${why}; ${advice}`);
  }

  function* recordEach(
    on: Queries,
    calls: Member[],
    { priority = "low" }: EnqueueOptions,
  ): Steps<number> {
    let count = 0;
    let last: Driver | undefined;
    for (const call of calls) {
      check("member", call);
      const driver: Driver = new Driver(store, idOf(call), on);
      driver.reading = last?.reading ?? driver.reading;
      count += Number(yield* enqueueIn(on, driver, { ...call, priority }));
      last = driver;
    }
    return count;
  }

  /** With no transaction of the user's, it commits a part at a time, so that none is open for long. */
  async function recordInParts(calls: Member[], options: EnqueueOptions): Promise<number> {
    let count = 0;
    for (let at = 0; at < calls.length; at += PART) {
      count += await database.transaction(store.sql.begin_own, function* part(session: Session) {
        const recorded = yield* recordEach(session, calls.slice(at, at + PART), options);
        yield session.commit();
        return recorded;
      });
      await sleep(0);
    }
    return count;
  }

  return {
    call: (payload: unknown, options: DurableCallOptions): Promise<DurableOutcome> =>
      new Promise((leave: (outcome: DurableOutcome) => void, reject: (error: unknown) => void) => {
        check("call", options);
        const [until, { signal }] = [performance.now() + defined.deadlineMs, options];
        const driver = new Driver(store, committedId(options, "ledger_busy"));
        driver.caller = { until, signal, leave };
        awaitEach(record(driver, payload, options)).then(leave, reject);
      }),
    enqueue(
      payload: unknown,
      options: NewCallOptions & { tx?: unknown },
    ): boolean | Promise<boolean> {
      function* steps(on: Queries): Steps<boolean> {
        check("enqueue", options);
        return yield* enqueueIn(on, new Driver(store, idOf(options), on), { ...options, payload });
      }
      return inTransactionOf(database, options, steps);
    },
    enqueueMany(given: Iterable<Member>, options: EnqueueOptions & { tx?: unknown } = {}) {
      check("batch", options);
      if (!Object(given)[Symbol.iterator]) throw new TypeError("calls: expected an array");
      const calls = [...given];
      return "tx" in options
        ? database.join(options.tx, (on: Queries) => recordEach(on, calls, options))
        : recordInParts(calls, options);
    },
    async outcome(call: OutcomeOptions): Promise<DurableOutcome> {
      check("outcome", call);
      const until = performance.now() + wasm().span_ms("wait", call.wait ?? 0);
      return takeTurn(store, committedId(call, "not_found"), "watch", { until });
    },
    async cancel(call: CallKey): Promise<DurableOutcome> {
      check("key", call);
      return takeTurn(store, idOf(call), "cancel");
    },
  };
}
