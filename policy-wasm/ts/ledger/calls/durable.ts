// Making durable calls of one operation.

import { awaitEach, inTransactionOf, type Queries, type Steps } from "../database/database.js";
import { exactJson } from "../json.js";
import { check, identify, shortName } from "../options.js";
import { failure, type Id, type Proposal, wasm } from "../rules.js";
import type { Defined, Store } from "../store.js";
import type {
  CallKey,
  Durable,
  DurableCallOptions,
  DurableOutcome,
  NewCallOptions,
  OutcomeOptions,
} from "./api.js";
import { type Caller, Driver, takeTurn } from "./driver.js";

export function durable(
  store: Store,
  defined: Defined,
): Record<keyof Durable<never, never>, unknown> {
  const { database, bounds } = store;
  const idOf = (call: CallKey): Id => identify({ ...call, operation: defined.name });

  /** With no caller, it only enqueues. */
  function* record(
    on: Queries,
    given: unknown,
    options: NewCallOptions,
    caller?: Caller,
  ): Steps<DurableOutcome> {
    const wire_key = options.wireKey && shortName("wireKey", options.wireKey);
    const payload = exactJson("payload", given, bounds.max_payload_bytes);
    if (payload === undefined) throw failure({ payload_too_large: bounds.max_payload_bytes });
    const proposal: Proposal = { payload, wire_key };
    const driver = Object.assign(new Driver(store, idOf(options), on), { payload, caller });
    yield* driver.readClock();
    return yield* driver.run(caller ? { call: proposal } : { enqueue: proposal });
  }

  return {
    call: (payload: unknown, options: DurableCallOptions): Promise<DurableOutcome> =>
      new Promise((leave: (outcome: DurableOutcome) => void, reject: (error: unknown) => void) => {
        check("call", options);
        const [until, { signal }] = [performance.now() + defined.deadlineMs, options];
        awaitEach(record(database, payload, options, { until, signal, leave })).then(leave, reject);
      }),
    enqueue(
      payload: unknown,
      options: NewCallOptions & { tx?: unknown },
    ): boolean | Promise<boolean> {
      function* steps(on: Queries): Steps<boolean> {
        check("enqueue", options);
        return !(yield* record(on, payload, options)).is_replay;
      }
      return inTransactionOf(database, options, steps);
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
