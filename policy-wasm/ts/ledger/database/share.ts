// The part of a pool that hooks and handlers may hold. Every ledger on that pool has the same one.

import { sharedByCopies } from "../../runtime.js";
import { databaseError } from "../errors.js";
import { wasm } from "../rules.js";
import { within } from "../timers.js";
import type { Pool } from "./pool.js";

const DEFAULT_POOL_SIZE = 10;

export class Share {
  readonly #waiting: Set<() => void> = new Set();

  private constructor(private free: number) {}

  static of(pool: Pool): Share {
    const shares = sharedByCopies("shares", () => new WeakMap<Pool, Share>());
    const size = Math.min(pool.options?.max ?? DEFAULT_POOL_SIZE, 2 ** 31);
    const share = shares.get(pool) ?? new Share(wasm().max_transactions(size));
    shares.set(pool, share);
    return share;
  }

  /** Takes one connection's worth, in order of arrival. What it gives can be called twice. */
  async take(waitMs: number): Promise<() => void> {
    if (this.free > 0) this.free--;
    else await this.#wait(waitMs);
    let isHeld = true;
    return (): void => {
      if (isHeld) this.#giveBack();
      isHeld = false;
    };
  }

  async #wait(waitMs: number): Promise<void> {
    let admit = (): void => {};
    const admitted = new Promise<void>((resolve: () => void) => {
      admit = resolve;
    });
    this.#waiting.add(admit);
    await within(waitMs, admitted, () => {
      this.#waiting.delete(admit);
      return databaseError(
        new Error(`hooks and handlers held their share of the pool for ${waitMs} ms`),
      );
    });
  }

  #giveBack(): void {
    const [admit] = this.#waiting;
    if (!admit) this.free++;
    else if (this.#waiting.delete(admit)) admit();
  }
}
