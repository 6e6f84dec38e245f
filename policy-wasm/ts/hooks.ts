// Runs the reconcile and cancel hooks. Whatever a hook does wrong proves nothing.

import { newController, timeoutError } from "./abort.js";
import type { Answer, Decision, HookContext, Sighting } from "./api.js";
import { withoutCredentials } from "./credentials.js";
import type { Setup } from "./options.js";
import { instance } from "./wasm.js";

type Decided<Type extends Decision["type"]> = Extract<Decision, { type: Type }>;

/** A listener that throws or rejects must not cost a call its outcome. */
export async function tell<News>(
  listener: ((news: News) => unknown) | undefined,
  news: News,
): Promise<void> {
  try {
    await listener?.(news);
  } catch (error) {
    console.error("indoubt: a listener threw", withoutCredentials(error));
  }
}

export class RunningHooks {
  readonly #setup: Setup;
  readonly #emit: (sighting: Sighting) => void;
  #lookup: AbortController | undefined;

  constructor(setup: Setup, emit: (sighting: Sighting) => void) {
    this.#setup = setup;
    this.#emit = emit;
  }

  /** Gives nothing if the hook failed. */
  async reconcile({ attempt, timeout_ms }: Decided<"reconcile">): Promise<Answer | undefined> {
    this.#lookup = newController();
    const context = this.#context(this.#lookup.signal, timeout_ms);
    try {
      const answer = await this.#setup.reconcile?.({ ...context, attempt });
      const { findings } = instance();
      if (answer && findings.includes(answer.effect)) return answer;
      throw new TypeError(`reconcile: expected { effect }, with one of ${findings.join(", ")}`);
    } catch (error) {
      if (!context.signal.aborted) this.#emit({ type: "hook_error", hook: "reconcile", error });
      return undefined;
    }
  }

  abandonLookup(): void {
    this.#lookup?.abort(timeoutError("The lookup"));
  }

  /** It has a timer of its own, because the engine keeps none for a call that has finished. */
  async cancel({ timeout_ms, explicit }: Decided<"request_cancel">): Promise<void> {
    const controller = newController();
    const timer = setTimeout(() => controller.abort(timeoutError("Cancelling")), timeout_ms);
    const context = { ...this.#context(controller.signal, timeout_ms), explicit };
    const timedOut = new Promise((resolve: (event: Event) => void) => {
      controller.signal.addEventListener("abort", resolve);
    });
    try {
      await Promise.race([this.#setup.cancel?.(context), timedOut]);
    } catch (error) {
      if (!controller.signal.aborted) this.#emit({ type: "hook_error", hook: "cancel", error });
    } finally {
      clearTimeout(timer);
    }
  }

  #context(signal: AbortSignal, timeout_ms: number): HookContext {
    const { identity, request } = this.#setup;
    return { key: identity.key, signal, timeout_ms, ...(request && { request }) };
  }
}
