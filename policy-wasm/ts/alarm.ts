// One call's clock and timer.

import { NONE } from "./machine.js";

/** A timer that is this late was held up, and replies may be waiting in their sockets behind it. */
const STALL_MS = 10;
const GRACES = 2;
/** No real timer is earlier than this, so a test runner has mocked it and left the clock alone. */
const MOCKED_MS = 2;
/** More than the engine's clock can round away. */
const INSTANT_MS = 0.01;

/** Node keeps its list for that duration if the timer is unreferenced, and the next call reuses it. */
export function cancel(timer: ReturnType<typeof setTimeout>): void {
  (timer as { unref?(): void }).unref?.();
  clearTimeout(timer);
}

export class Alarm {
  #timer: ReturnType<typeof setTimeout> | undefined;
  #at: number = NONE;
  #skippedMs = 0;

  constructor(private readonly owner: { isAwaitingReply: boolean; wake(): void }) {}

  now(): number {
    return performance.now() + this.#skippedMs;
  }

  /** The time for an event that must be taken in before the alarm is, even if that is overdue. */
  beforeRinging(): number {
    return this.#at === NONE ? this.now() : Math.min(this.now(), this.#at - INSTANT_MS);
  }

  set(at: number, now: number): void {
    if (at === this.#at) return;
    if (this.#timer !== undefined) cancel(this.#timer);
    this.#at = at;
    if (at === NONE) return;
    this.#timer = setTimeout(Alarm.#ring, Math.max(0, Math.ceil(at - now)), this, GRACES);
  }

  static #ring(alarm: Alarm, graces: number): void {
    const lateMs = alarm.now() - alarm.#at;
    if (lateMs > STALL_MS && graces > 0 && alarm.owner.isAwaitingReply) {
      alarm.#timer = setTimeout(Alarm.#ring, STALL_MS, alarm, graces - 1);
      return;
    }
    if (lateMs < -MOCKED_MS) alarm.#skippedMs += INSTANT_MS - lateMs;
    alarm.#at = NONE;
    alarm.owner.wake();
  }
}
