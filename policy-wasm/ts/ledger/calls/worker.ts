// The worker, which carries on every durable call that is due. The core's scheduler makes its choices.

import type { Scheduler } from "../../wasm/ledger.js";
import { Stopwatch } from "../clock.js";
import { awaitEach, type Row } from "../database/database.js";
import { check } from "../options.js";
import { wasm } from "../rules.js";
import type { Store } from "../store.js";
import { sweep } from "../sweep.js";
import { after, sleep } from "../timers.js";
import { Driver } from "./driver.js";
import { GroupCommit } from "./group-commit.js";
import { tellOfReviews } from "./review.js";
import { callIn, nameOf } from "./rows.js";
import { listen } from "./wakeups.js";

const SHORTEST_CHORE_PAUSE_MS = 50;

export async function settle(store: Store, options: { signal?: AbortSignal } = {}): Promise<void> {
  check("settle", options);
  const { signal } = options;
  const { poll_after_ms, lease_ms } = store.bounds;
  const worker = new Worker(store, signal);
  const wake = (): void => worker.wake();
  const stopListening = listen(store.database.handle, (name?: string) => worker.wake(name));
  store.workers.add(wake);
  signal?.addEventListener("abort", wake);
  const chores = [
    repeat(store, sweep, lease_ms, signal),
    repeat(store, tellOfReviews, poll_after_ms, signal),
  ];
  while (!signal?.aborted) {
    try {
      await worker.round();
      await worker.rest();
    } catch (error) {
      store.report("the worker cannot read its calls", error);
      await pause(poll_after_ms, signal);
    }
  }
  signal.removeEventListener("abort", wake);
  store.workers.delete(wake);
  stopListening();
  await Promise.all([worker.finish(), ...chores]);
}

export async function settleDue(
  store: Store,
  options?: { within: unknown },
): Promise<number | { started: number; remains: boolean }> {
  if (options !== undefined) check("due", options);
  const withinMs = options ? wasm().span_ms("within", options.within) : Infinity;
  const endsAt = performance.now() + withinMs;
  /** Says whether it had to stop short. */
  async function finish(chore: (store: Store) => Promise<boolean>, by: number): Promise<boolean> {
    while (await chore(store)) {
      if (performance.now() >= by) return true;
      await sleep(0);
    }
    return false;
  }
  // Calls matter more than a long sweep, so it gets only a quarter of the time.
  const hasSweeping = await finish(sweep, performance.now() + withinMs / 4);
  const worker = new Worker(store, undefined, endsAt);
  let hasCalls = false;
  try {
    // A call that is running can make another due, so the last round is made with none running.
    for (let isOver = false; !isOver; ) {
      const wasIdle = worker.isIdle;
      const count = await worker.round();
      const waitsForRate = !!options && worker.isHeldByRate;
      isOver = wasIdle && count === 0 && !waitsForRate;
      if (!isOver) await (worker.isIdle && !waitsForRate ? sleep(0) : worker.rest());
    }
    hasCalls = worker.hasLeftAny(withinMs);
  } finally {
    await worker.finish();
  }
  const hasReviews = await finish(tellOfReviews, endsAt);
  const { started } = worker;
  return options ? { started, remains: hasSweeping || hasCalls || hasReviews } : started;
}

/** Does a chore until the worker stops, and pauses whenever it has no more to do. */
async function repeat(
  store: Store,
  chore: (store: Store) => Promise<boolean>,
  pauseMs: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  const failed = (error: unknown): void => store.report("the worker's upkeep failed", error);
  while (!signal?.aborted) {
    const hasMore = await chore(store).catch(failed);
    await pause(hasMore ? 0 : Math.max(pauseMs, SHORTEST_CHORE_PAUSE_MS), signal);
  }
}

function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve: () => void) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = after(signal?.aborted ? 0 : ms, end);
    signal?.addEventListener("abort", end);
  });
}

/** The calls that one worker is running. */
class Worker {
  /** How many calls it has finished a turn at, apart from those that it only put back. */
  started: number = 0;
  readonly #scheduler: Scheduler;
  readonly #group: GroupCommit | undefined;
  readonly #running: Set<Promise<void>> = new Set();
  /** Something has happened since the round began that calls for another. */
  #needsRound = false;
  #endRest: (() => void) | undefined;
  #expected: string | undefined;
  #peeked: Stopwatch = new Stopwatch();

  constructor(
    private readonly store: Store,
    private readonly signal: AbortSignal | undefined,
    private readonly endsAt: number = Infinity,
  ) {
    this.#scheduler = new (wasm().Scheduler)(store.rules);
    const { database, sql } = store;
    if (!database.isSynchronous) this.#group = new GroupCommit(database, sql.calls.replace_alone);
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  get isHeldByRate(): boolean {
    return this.#scheduler.is_held_by_rate(this.endsAt - performance.now());
  }

  /** Starts what the scheduler chooses, and gives how many calls it reserved. */
  async round(): Promise<number> {
    const { database, sql, defined, rules } = this.store;
    const expected = this.#expected;
    this.#needsRound = false;
    this.#expected = undefined;
    const isExpecting = expected && this.#scheduler.expect(expected, this.#peeked.elapsedMs);
    const early = isExpecting ? await this.#take() : 0;
    if (early > 0) return early;
    this.#peeked = new Stopwatch();
    // An idle worker takes no write lock.
    for (const name of [...defined.keys()]) {
      const [peeked] = await database.query(sql.calls.peek, [name]);
      this.#scheduler.saw(rules, name, peeked);
    }
    return this.#take();
  }

  async #take(): Promise<number> {
    const { database, sql } = this.store;
    let count = 0;
    for (;;) {
      const leftMs = this.endsAt - performance.now();
      const take: [operation: string] | null = this.#scheduler.next_take(leftMs);
      if (!take || this.signal?.aborted) return count;
      const asked = new Stopwatch();
      const reserved = await database.query(sql.calls.reserve, take);
      this.#scheduler.took(reserved.length);
      // A call that runs alone has no others to wait for, in order to share a commit.
      const group = this.isIdle && reserved.length === 1 ? undefined : this.#group;
      for (const row of reserved) this.#start(take[0], row, asked, group);
      count += reserved.length;
    }
  }

  /** Whether calls were due at the last round. It complains of any that `withinMs` can never fit. */
  hasLeftAny(withinMs: number): boolean {
    const operations = this.#scheduler.operations_due();
    for (const name of operations) {
      const longestMs = this.store.rules.longest_try_ms(name);
      const why = `a send can take ${longestMs} ms, which never fits in ${withinMs} ms`;
      const advice = "lower its policy's deadline, or raise within";
      if (longestMs >= withinMs)
        this.store.report(`\`${name}\` is not being sent`, `${why}; ${advice}`);
    }
    return operations.length > 0;
  }

  /** It always lets the event loop run, or a backlog on SQLite would keep requests out. */
  async rest(): Promise<void> {
    let timer: ReturnType<typeof after> | undefined;
    await new Promise<void>((resolve: () => void) => {
      this.#endRest = resolve;
      if (this.#needsRound) resolve();
      else timer = after(this.#scheduler.rest_ms(), resolve);
    });
    clearTimeout(timer);
    if (this.store.database.isSynchronous) await sleep(0);
  }

  /** `operation` is given if a call of it is known to have been committed. */
  wake(operation?: string): void {
    // If it is not the only news, the next round looks at every operation.
    this.#expected = !this.#needsRound || this.#expected === operation ? operation : undefined;
    this.#scheduler.woken();
    this.#callForRound();
  }

  async finish(): Promise<void> {
    await Promise.all(this.#running);
    this.#scheduler.free();
  }

  #callForRound(): void {
    this.#needsRound = true;
    this.#endRest?.();
  }

  #start(operation: string, row: Row, asked: Stopwatch, group: GroupCommit | undefined): void {
    const { store, endsAt } = this;
    const { id, stored, payload, now } = callIn(row);
    const reading = store.clock.note(now, asked);
    const driver = Object.assign(new Driver(store, id), {
      payload,
      reading,
      endsAt,
      group,
    });
    const leavesAt = endsAt - store.rules.longest_try_ms(operation);
    driver.caller = { until: 0, signal: this.signal, leavesAt };
    const running: Promise<void> = awaitEach(driver.run({ work: stored }))
      .catch((error: unknown) => store.report(`${nameOf(id)} was set aside`, error))
      .then(() => {
        this.#running.delete(running);
        if (!driver.wasPutBack) this.started++;
        if (this.#scheduler.ended(operation)) this.#callForRound();
      });
    this.#running.add(running);
  }
}
