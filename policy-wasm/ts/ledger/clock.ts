// The database's clock between readings, which saves a call two round trips. It is in microseconds.

import type { Clock } from "./api.js";

/** For this long, a new call is dated from the last reading. */
const READING_LASTS_MS = 1000;

/** A moment on both of this machine's clocks. */
export class Stopwatch {
  readonly #monotonic: number = performance.now();
  readonly #wall: number = Date.now();

  /** The monotonic clock stops while the machine is suspended, and the wall clock can step back. */
  get elapsedMs(): number {
    // The wall clock has only whole milliseconds, so it can run one ahead.
    return Math.max(performance.now() - this.#monotonic, Date.now() - this.#wall - 1);
  }
}

/** What the database's clock read, at some moment after `asked`. */
export interface Reading {
  /** It is at least this late. */
  readonly time: number;
  readonly asked: { readonly elapsedMs: number };
}

/** It is at most this late, which is the safe guess for the start or the end of a send. */
export function latest({ time, asked }: Reading): number {
  return time + Math.ceil(asked.elapsedMs * 1000);
}

export class DatabaseClock {
  #last: Reading | undefined;

  /** `nowSql` is the statement that reads the database's clock, which `replacement` stands in for. */
  constructor(
    private readonly nowSql: string,
    private readonly replacement: Clock | undefined,
  ) {}

  /** Gives the statement to run for `sql`, so that all of them tell the same time. */
  retime(sql: string): string {
    if (!this.replacement) return sql;
    const now = `CAST(${microsOn(this.replacement)} AS BIGINT)`;
    return sql.replaceAll(this.nowSql.slice("SELECT ".length), now);
  }

  note(time: unknown, asked: Stopwatch): Reading {
    if (this.replacement) return readingOn(this.replacement, time as number);
    this.#last = { time: time as number, asked };
    return this.#last;
  }

  recent(): Reading | undefined {
    return this.#last && this.#last.asked.elapsedMs < READING_LASTS_MS ? this.#last : undefined;
  }
}

function microsOn(clock: Clock): number {
  return Math.floor(clock.now()) * 1000;
}

/** No real time counts on a clock that a test moves. */
function readingOn(clock: Clock, time: number): Reading {
  const asked = {
    get elapsedMs(): number {
      return (microsOn(clock) - time) / 1000;
    },
  };
  return { time, asked };
}
