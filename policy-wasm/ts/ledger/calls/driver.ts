// Carrying out the core's turn at a durable call: the statements, the hook and the timers. It
// decides nothing.

import type { Machine } from "../../wasm/ledger.js";
import { latest, type Reading, Stopwatch } from "../clock.js";
import {
  awaitEach,
  hasLostRace,
  type Queries,
  type Session,
  type Steps,
  step,
} from "../database/database.js";
import { isLocked, whenUnlocked } from "../database/locks.js";
import type { Action, Id, Moment, Task, Told, Write } from "../rules.js";
import type { Defined, Store } from "../store.js";
import { sleep, soon, within } from "../timers.js";
import type { DurableOutcome } from "./api.js";
import { type Building, build } from "./building.js";
import { look, send } from "./generation.js";
import type { GroupCommit } from "./group-commit.js";
import { callIn, lastReplyInWords, nameOf, outcomeOf } from "./rows.js";

export interface Caller {
  /** When it stops waiting for another process, by `performance.now()`. */
  until: number;
  signal?: AbortSignal | undefined;
  /** From then on, it is as if its signal had aborted. */
  leavesAt?: number;
  /** Gives it the stored outcome once its signal has aborted. The turn goes on. */
  leave?(outcome: DurableOutcome): void;
}

export function takeTurn(
  store: Store,
  id: Id,
  task: Task,
  caller?: Caller,
): Promise<DurableOutcome> {
  return awaitEach(Object.assign(new Driver(store, id), { caller }).run(task));
}

export class Driver {
  /** From the last statement about this call. */
  reading: Reading = { time: 0, asked: new Stopwatch() };
  payload: string | null = null;
  caller: Caller | undefined;
  /** When a scheduled worker has to return, by `performance.now()`. */
  endsAt: number = Infinity;
  group: GroupCommit | undefined;
  /** Set once a worker's turn is over, if it did nothing with the call. */
  wasPutBack: boolean = false;
  /** How the send went wrong. */
  #error: unknown;
  #hasHookBegun = false;
  /** The request for the last claim, if it was begun while that was being written. */
  #building: Building | undefined;

  constructor(
    readonly store: Store,
    readonly id: Id,
    private readonly on: Queries = store.database,
  ) {}

  *readClock(): Steps<void> {
    const { clock, sql } = this.store;
    const { on } = this;
    const asked = new Stopwatch();
    const recent = on.isUnproven ? undefined : clock.recent();
    const now = on.isUnproven ? sql.calls.join : sql.now;
    this.reading = recent ?? clock.note((yield* step(on.query(now)))[0]?.[0], asked);
  }

  *run(task: Task): Steps<DurableOutcome> {
    const machine = this.store.rules.begin_turn(this.id, task, this.#now());
    const signal = this.caller?.leave && this.caller.signal;
    const leave = (): void => {
      const stored = signal?.aborted && machine.outcome();
      if (stored) this.caller?.leave?.(outcomeOf(stored));
    };
    signal?.addEventListener("abort", leave);
    try {
      for (let failure: unknown; ; leave()) {
        const action: Action = machine.action();
        if (action.kind === "fail") throw machine.obstacle() ?? failure;
        if (action.kind === "done") {
          const error = action.is_cut_short ? (machine.obstacle() ?? failure) : this.#error;
          const outcome = outcomeOf(machine.outcome(), error);
          const why = error ?? (outcome.last_reply && lastReplyInWords(outcome.last_reply));
          if (action.complaint) this.#report(action.complaint, why);
          this.wasPutBack = action.was_put_back;
          return outcome;
        }
        try {
          machine.handle(yield* this.#carryOut(action, machine), this.#now());
        } catch (error) {
          failure = error;
          machine.handle("unanswered" satisfies Told, this.#now());
        }
      }
    } finally {
      signal?.removeEventListener("abort", leave);
      machine.free();
    }
  }

  #now(): Moment {
    const { reading, caller } = this;
    const patience = Math.max(0, (caller?.until ?? 0) - performance.now()) * 1000;
    const hasLeft = caller?.signal?.aborted || performance.now() > (caller?.leavesAt ?? Infinity);
    return [reading.time, latest(reading), hasLeft ? undefined : patience];
  }

  get #defined(): Defined {
    return this.store.defined.get(this.id[2]) as Defined;
  }

  *#carryOut(action: Action, machine: Machine): Steps<Told> {
    const { database, bounds } = this.store;
    switch (action.kind) {
      case "insert":
      case "replace": {
        if (this.on !== database) return yield* this.#write(this.on, action);
        this.#building = undefined;
        const callOff = action.has_upcoming_send ? this.#buildMeanwhile(machine) : undefined;
        try {
          return yield* whenUnlocked(bounds, this.caller, () => this.#writeAlone(action));
        } finally {
          callOff?.();
        }
      }
      case "hook":
        return yield* whenUnlocked(bounds, this.caller, () => step(this.#runHook(action, machine)));
      case "send": {
        const { told, error } = yield* step(send(this, this.#defined, action, this.#building));
        this.#error = error;
        return told;
      }
      case "look":
        return yield* step(look(this, this.#defined, action));
      case "index": {
        const { store, id } = this;
        const named = [action.reference, id[2]];
        yield this.on.query(store.sql.reports.index, [...named, id[0], id[1], action.generation]);
        yield store.deliverReports(store.sql.reports.matched_under, named);
        return "landed";
      }
      case "book": {
        const { book } = this.store.sql.pauses;
        const [booked] = yield* step(this.on.query(book, [this.id[2], ...action.values]));
        return { booked: booked?.[0] as number | undefined };
      }
      case "set_pause": {
        const { from, until } = action;
        const { extend, replace, end } = this.store.sql.pauses;
        const times = [until, from].filter((time: number | null) => time !== null);
        const sql = from === null ? extend : until === null ? end : replace;
        const [changed] = yield* step(this.on.query(sql, [this.id[2], this.id[0], ...times]));
        return changed ? "landed" : "rival_won";
      }
      case "sleep":
        yield sleep(action.ms);
        return "woke";
      default:
        return yield* this.#read();
    }
  }

  /**
   * Builds a worker's request while Postgres commits its claim. A `request` that sends by mistake
   * must never run ahead of a claim, so it first has to show that it only builds.
   */
  #buildMeanwhile(machine: Machine): (() => void) | undefined {
    if (this.store.database.isSynchronous || !this.#defined.onlyBuilds) return undefined;
    // Not at once, which would hold up the statement.
    return soon(() => {
      this.#building = build(this.#defined, this, machine.upcoming_send());
      // The send reports a failure, if one follows.
      Promise.resolve(this.#building).catch(() => {});
    });
  }

  *#read(): Steps<Told> {
    const asked = new Stopwatch();
    const [row] = yield* step(this.on.query(this.store.sql.calls.read, this.id));
    if (!row) return { read: null };
    const { stored, payload, now } = callIn(row);
    this.payload = payload;
    this.reading = this.store.clock.note(now, asked);
    return { read: stored };
  }

  *#writeAlone(write: Write): Steps<Told> {
    const { database, sql } = this.store;
    try {
      return yield* this.#write(database, write);
    } catch (error) {
      // An insert also waits for a transaction that only changes the row, as a hook's does.
      const mayExist = write.kind === "insert" && isLocked(error);
      if (mayExist && (yield* step(database.query(sql.calls.read, this.id)))[0]) return "rival_won";
      throw error;
    }
  }

  *#write(on: Queries, { kind, columns, keeps_payload, wakes_a_worker }: Write): Steps<Told> {
    const { calls } = this.store.sql;
    const asked = new Stopwatch();
    const insert = on.isUnproven ? calls.insert_joined : calls.insert;
    const hook = calls.replace_without_reading;
    const sql =
      on === this.store.database
        ? { insert: calls.insert_alone, replace: calls.replace_alone, hook }[kind]
        : { insert, replace: calls.replace, hook }[kind];
    // A payload is written once, and afterwards only kept or deleted.
    const payload = kind === "insert" ? this.payload : Number(keeps_payload);
    const values = [...this.id, ...columns, payload, Number(wakes_a_worker)];
    const group = sql === calls.replace_alone ? this.group : undefined;
    const [written] = yield* step(group?.replace(values) ?? on.query(sql, values));
    if (!written || written[0] === null) return "rival_won";
    this.reading = this.store.clock.note(written[0], asked);
    if (wakes_a_worker) for (const wake of this.store.workers) wake();
    return written[1] === null ? "landed" : { landed_in_pause: written[1] as number };
  }

  async #runHook(write: Write, machine: Machine): Promise<Told> {
    const outcome = outcomeOf({ ...machine.outcome(), is_replay: false });
    try {
      return await this.store.database.lending((it: Session) => this.#hookIn(it, write, outcome));
    } catch (error) {
      if (!this.#hasHookBegun && hasLostRace(error)) return "rival_won";
      if (!this.#hasHookBegun) throw error;
      this.#report("has a hook that failed", error);
      return "hook_failed";
    }
  }

  *#hookIn(session: Session, write: Write, outcome: DurableOutcome): Steps<Told> {
    if ((yield* this.#write(session, write)) !== "landed") return "rival_won";
    this.#hasHookBegun = true;
    if (this.payload === null) throw new Error("the payload has been deleted");
    const { database, bounds } = this.store;
    const [tenant, key] = this.id;
    const { version } = outcome;
    const call = { payload: JSON.parse(this.payload), key, tenant, version };
    const { code } = this.#defined;
    const limitMs = Math.min(bounds.lease_ms, this.endsAt - performance.now());
    const late = (): Error => {
      session.abandon();
      return new Error(`it outlasted ${limitMs < bounds.lease_ms ? "`within`" : "a lease"}`);
    };
    yield* session.lend(function* hook(tx: unknown): Steps<void> {
      const running = code.onSettled?.(outcome as never, { ...call, tx });
      yield database.isSynchronous ? running : within(limitMs, running, late);
    });
    yield session.commit();
    return "landed";
  }

  #report(what: string, error: unknown): void {
    this.store.report(`${nameOf(this.id)} ${what}`, error);
  }
}
