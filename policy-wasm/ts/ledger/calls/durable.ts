// Making durable calls of one operation.

import { awaitEach, inTransactionOf, type Queries, type Session, type Steps } from "../database/database.js";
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
      count += Number(!(yield* record(driver, call.payload, { ...call, priority })).is_replay);
      last = driver;
    }
    return count;
  }

  /** With no transaction of the user's, it commits a part at a time, so that none is open for long. */
  async function recordInParts(calls: Member[], options: EnqueueOptions): Promise<number> {
    let count = 0;
    for (let at = 0; at < calls.length; at += PART) {
      count += await database.transaction(store.sql.begin, function* part(session: Session) {
        session.lend();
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
        const driver = new Driver(store, idOf(options));
        driver.caller = { until, signal, leave };
        awaitEach(record(driver, payload, options)).then(leave, reject);
      }),
    enqueue(
      payload: unknown,
      options: NewCallOptions & { tx?: unknown },
    ): boolean | Promise<boolean> {
      function* steps(on: Queries): Steps<boolean> {
        check("enqueue", options);
        return !(yield* record(new Driver(store, idOf(options), on), payload, options)).is_replay;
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
      return takeTurn(store, idOf(call), "watch", { until });
    },
    async cancel(call: CallKey): Promise<DurableOutcome> {
      check("key", call);
      return takeTurn(store, idOf(call), "cancel");
    },
  };
}
