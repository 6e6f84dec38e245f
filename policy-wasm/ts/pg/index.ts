// A Postgres transaction as a call. It runs BEGIN and COMMIT itself, so it knows which side of the
// commit a failure came on.

import type { Answer, Attempt, CallOptions, Client, Outcome } from "../api.js";
import { LiveAttempt } from "../attempt.js";
import { Call } from "../call.js";
import { observePostgres } from "../engine/classifier.js";
import { wasm } from "../engine/wasm.js";
import type { Finding, Phase, Signal } from "../generated.js";
import { laneOf } from "../lane.js";
import {
  type Connection,
  connect,
  destroy,
  hasCommitted,
  isPool,
  type Pool,
} from "../ledger/database/pool.js";
import { PostgresTx } from "../ledger/database/postgres-tx.js";
import type { PostgresPool, TransactionOf } from "../ledger/handles.js";
import { observation } from "../machine.js";
import { type Checks, checkOptions, RUN_OPTIONS, setUp } from "../options.js";
import type { Yield } from "../outcome.js";
import { Flag } from "../wasm/client.js";

export type TransactionOptions = Pick<CallOptions<never>, "signal" | "budgetMs">;

type Work = (tx: unknown, attempt: Attempt) => unknown;
type Ending = [Signal, Yield];

/**
 * Runs `work` in a transaction, and commits it if `work` returns. A failure before the commit is
 * retried or `failed`. If the commit's reply is lost, it asks Postgres what became of it.
 */
export async function transaction<Handle extends PostgresPool, Result>(
  client: Client,
  pool: Handle,
  work: (tx: TransactionOf<Handle>, attempt: Attempt) => Result | PromiseLike<Result>,
  options: TransactionOptions = {},
): Promise<Outcome<Result>> {
  const lane = laneOf(client);
  if (!isPool(pool)) throw new TypeError("pool: expected a pg Pool");
  if (typeof work !== "function") throw new TypeError("work: expected a function");
  checkOptions(options, only(RUN_OPTIONS, "signal", "budgetMs"));
  const transactions = new Transactions(pool, work as Work);
  const setup = setUp(lane, { ...options, reconcile: () => transactions.look() });
  setup.flags |= Flag.AssumeFenced | Flag.OverridesDestination;
  const start = async (attempt: LiveAttempt, call: Call): Promise<void> => {
    const [signal, yielded] = await transactions.attempt(attempt, call);
    call.ended(attempt, observation(signal), yielded);
  };
  return new Promise((resolve: (outcome: Outcome<Result>) => void) =>
    new Call(lane, setup, { start }, resolve as (outcome: Outcome) => void).start(),
  );
}

function only(checks: Checks, ...names: string[]): Checks {
  return new Map([...checks].filter(([name]: [string, unknown]) => names.includes(name)));
}

/** One call's attempts. */
class Transactions {
  readonly #sql = wasm().transaction_statements() as [
    begin: string,
    name: string,
    end: string,
    status: string,
  ];
  /** Each one whose COMMIT was sent. It has no name if the work ended it by itself. */
  readonly #committing: { name: string | null; result: unknown }[] = [];

  constructor(
    private readonly pool: Pool,
    private readonly work: Work,
  ) {}

  async attempt(attempt: LiveAttempt, call: Call): Promise<Ending> {
    call.statusSeen(attempt, observation(signalOf(undefined, "before_commit")));
    let tx: Connection;
    let isLent = false;
    // Closing the connection rolls back.
    const close = (): void => {
      if (isLent) destroy(tx);
      isLent = false;
    };
    try {
      tx = await connect(this.pool, close);
    } catch (error) {
      return [signalOf(error, "connecting"), { error }];
    }
    isLent = true;
    attempt.signal.addEventListener("abort", close);
    const ending = await this.#run(tx, attempt, call);
    const isClean =
      ending[0] === "success" || (isLent && (await tx.query("ROLLBACK").catch(ignore)));
    // The connection itself may be at fault, as when a failover has left it read-only.
    if (!isClean || ending[0] === signalOf(undefined, "before_commit")) close();
    if (isLent) {
      isLent = false;
      tx.off("error", close);
      tx.release(false);
    }
    return ending;
  }

  async #run(tx: Connection, attempt: LiveAttempt, call: Call): Promise<Ending> {
    const [begin, nameTransaction] = this.#sql;
    try {
      attempt.signal.throwIfAborted();
      await tx.query(begin);
    } catch (error) {
      // As when other code left a transaction open, which is now rolled back.
      return [signalOf(undefined, "before_commit"), { error }];
    }
    const lent = new PostgresTx(tx, wasm());
    const yielded: Yield = {};
    try {
      yielded.result = await this.work(lent.tx, LiveAttempt.spreadable(attempt));
    } catch (error) {
      yielded.error = error;
    }
    const refusal = lent.end();
    if (refusal && !("error" in yielded)) yielded.error = new TypeError(refusal);
    let name: string | null | undefined;
    try {
      name = await cell(tx, nameTransaction);
    } catch (error) {
      yielded.error ??= error;
    }
    if (name === null) {
      this.#committing.push({ name, result: undefined });
      const error = new TypeError("work: it ended the transaction itself", {
        cause: yielded.error,
      });
      return ["unrecognised", { error }];
    }
    if (name === undefined || "error" in yielded) {
      const { error } = yielded;
      return [wasm().rollback_signal(sqlstateOf(error), !!name) as Signal, { error }];
    }
    if (!attempt.signal.aborted) call.statusSeen(attempt, observation("timed_out"));
    if (attempt.signal.aborted)
      return [signalOf(undefined, "before_commit"), { error: attempt.signal.reason }];
    this.#committing.push({ name, result: yielded.result });
    try {
      if (hasCommitted(await tx.query("COMMIT"))) return ["success", yielded];
      return ["rolled_back", { error: new Error("Postgres answered COMMIT with ROLLBACK") }];
    } catch (error) {
      return [signalOf(error, "committing"), { error }];
    }
  }

  async look(): Promise<Answer> {
    const [, , endIfIdle, status] = this.#sql;
    for (const { name, result } of this.#committing) {
      // A role may lack the right to do this, and the transaction can still end by itself.
      await cell(this.pool, endIfIdle, [name]).catch(ignore);
      const effect = wasm().transaction_finding(await cell(this.pool, status, [name])) as Finding;
      if (effect === "committed") return { effect, result };
      if (effect !== "absent_behind_fence") return { effect };
    }
    return { effect: "absent_behind_fence" };
  }
}

async function cell(
  on: Pick<Connection, "query">,
  text: string,
  values?: unknown[],
): Promise<string | null> {
  return (await on.query({ text, values, rowMode: "array" })).rows[0]?.[0] as string | null;
}

function signalOf(error: unknown, phase: Phase): Signal {
  return observePostgres(sqlstateOf(error), phase).signal;
}

/** A query builder keeps the driver's error as its cause. */
function sqlstateOf(error: unknown): string | undefined {
  const { severity, code, cause } = Object(error);
  return severity ? String(code) : Object(cause).severity && String(cause.code);
}

function ignore(): void {}
