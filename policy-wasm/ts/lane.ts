import type { Client, ClientOptions } from "./api.js";
import { LastSuccess } from "./http/last-success.js";
import { WritesInDoubt } from "./http/writes-in-doubt.js";
import type { Machine } from "./machine.js";
import { instance } from "./wasm.js";

/** Work that ignores its signal may never end, so only so many finished calls wait for it. */
const MAX_LINGERING = 256;

/**
 * For the other entry points, which run calls in a client's lane, and may be in another copy of this
 * package. Raise its number when a lane or its machine changes shape.
 */
export const LANE: unique symbol = Symbol.for("indoubt lane 1");

export function laneOf(client: Client): Lane {
  const lane: Lane | undefined = Object(client)[LANE];
  if (!lane) throw new TypeError("client: expected one from createClient");
  // That copy has loaded only its own wasm.
  instance();
  return lane;
}

/** What the calls under one policy have in common. */
export class Lane {
  readonly writesInDoubt: WritesInDoubt;
  readonly lastSuccess: LastSuccess;
  /** The oldest is first. */
  readonly #queue: Set<{ nudge?: () => void }> = new Set();
  readonly #lingering: Set<() => void> = new Set();

  constructor(
    readonly machine: Machine,
    readonly options: ClientOptions,
    /** Every class of the same client that has been asked for. */
    readonly classes: Map<string, Client> = new Map(),
    readonly className?: string,
  ) {
    this.writesInDoubt = new WritesInDoubt(machine);
    this.lastSuccess = new LastSuccess(machine);
  }

  /** Calls `wake` whenever this is the oldest and its turn may have come. Returns how to leave. */
  enqueue(wake: () => void): () => void {
    const place: { nudge?: () => void } = {};
    // A promise wakes a call in its own async context, and not in that of the call before it.
    const wait = async (): Promise<void> => {
      while (this.#queue.has(place)) {
        await new Promise<void>((resolve: () => void) => {
          place.nudge = resolve;
        });
        wake();
      }
    };
    this.#queue.add(place);
    wait();
    return () => this.#queue.delete(place);
  }

  wakeOldest(): void {
    this.#queue.values().next().value?.nudge?.();
  }

  /** Keeps a finished call listening for late results, until `release` is called by either side. */
  linger(release: () => void): void {
    this.#lingering.add(release);
    if (this.#lingering.size > MAX_LINGERING) this.#lingering.values().next().value?.();
  }

  forget(release: () => void): void {
    this.#lingering.delete(release);
  }
}
