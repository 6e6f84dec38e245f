// Drives one call: reports what happens to the engine, and carries out what it decides.

import { timeoutError, watchAbort } from "./abort.js";
import { Alarm } from "./alarm.js";
import type { Answer, Decision, Outcome, Sighting, Telemetry } from "./api.js";
import { LiveAttempt } from "./attempt.js";
import { setRaw } from "./credentials.js";
import type { Abandoned } from "./generated.js";
import { RunningHooks, tell } from "./hooks.js";
import type { Lane } from "./lane.js";
import { isPlainSuccess, NONE, type Observation, type ShortCut, signalOf } from "./machine.js";
import type { Setup } from "./options.js";
import { type Finish, isResponse, newOutcome, type Yield } from "./outcome.js";
import { Input } from "./wasm/client.js";

export interface Work {
  /** It must not throw, and must report to `call.ended` once, later. */
  start(attempt: LiveAttempt, call: Call): void;
}

const NOTHING: Observation = [0, NONE];

export class Call {
  /** Work that has to send the key itself sets this. */
  isKeyUsed: (() => boolean) | undefined;
  #wasKeyUsed = true;

  readonly #lane: Lane;
  readonly #setup: Setup;
  readonly #work: Work;
  readonly #resolve: (outcome: Outcome) => void;
  readonly #began: number = performance.now();
  #journal!: number[];
  /** Set while the engine has not heard of this call. */
  #shortCut: ShortCut | null = null;
  /** By number less one, until each ends. */
  #attempts!: (LiveAttempt | undefined)[];
  #unended = 0;
  #slot: number = NONE;
  #isFinished = false;

  readonly #alarm: Alarm = new Alarm(this);
  readonly #telemetry: ReturnType<Telemetry> | undefined;
  #hooks: RunningHooks | undefined;
  #canceling: Promise<void> | undefined;
  #stopWatching: (() => void) | undefined;
  #leaveQueue: (() => void) | undefined;
  #release: (() => void) | undefined;

  #latest: Yield | undefined;
  /** Unlike `#latest`, no timeout in the same step replaces this. */
  #lastYield: Yield | undefined;
  #response: Response | undefined;
  #found: Yield | undefined;
  /** A response's head, until the engine has to hear of it. */
  #head: { attempt: number; observe: () => Observation; at: number } | undefined;

  constructor(lane: Lane, setup: Setup, work: Work, resolve: (outcome: Outcome) => void) {
    this.#lane = lane;
    this.#setup = setup;
    this.#work = work;
    this.#resolve = resolve;
    this.#telemetry = lane.options.telemetry?.(lane);
  }

  start(): void {
    const { signal } = this.#setup;
    if (signal && !signal.aborted) {
      // Deferred, because the work or a hook can abort in the middle of a step.
      const abort = (): void => queueMicrotask(() => this.#step(Input.Abort));
      this.#stopWatching = watchAbort(signal, abort);
    }
    const { machine } = this.#lane;
    this.#shortCut = signal?.aborted ? null : machine.beginShortCut(this.#setup);
    if (this.#shortCut) {
      this.#alarm.set(this.#began + this.#shortCut.send.timeout_ms, this.#began);
      this.#perform(this.#shortCut.send);
    } else {
      this.#begin();
      this.#step(Input.Wake, 0, NOTHING, this.#began);
    }
  }

  get isFinished(): boolean {
    return this.#isFinished;
  }

  get isAwaitingReply(): boolean {
    return this.#unended > 0;
  }

  wake(): void {
    this.#step(Input.Wake);
  }

  /** Says how the attempt would end if it were abandoned now. */
  statusSeen({ attempt }: LiveAttempt, observation: Observation): void {
    this.#step(Input.StatusSeen, attempt, observation, this.#alarm.beforeRinging());
  }

  /** As `statusSeen`, but the head is judged only if anything but a success follows it. */
  headSeen({ attempt }: LiveAttempt, observe: () => Observation, response: Response): void {
    if (this.#head) this.#catchUp();
    this.#response = response;
    this.#head = { attempt, observe, at: this.#alarm.beforeRinging() };
  }

  ended(live: LiveAttempt, observation: Observation, yielded: Yield): void {
    const { attempt } = live;
    this.#attempts[attempt - 1] = undefined;
    this.#unended--;
    // What an abandoned attempt throws is only the echo of its abort.
    if (!(LiveAttempt.isAborted(live) && "error" in yielded) || yielded.response) {
      this.#latest = yielded;
      this.#lastYield = yielded;
      this.#response = yielded.response ?? this.#response;
    }
    this.emit({ type: "ended", attempt, signal: signalOf(observation), late: this.#isFinished });
    const succeedsAtOnce = isPlainSuccess(observation) && !this.#setup.signal?.aborted;
    if (succeedsAtOnce && this.#head?.attempt === attempt) this.#head = undefined;
    if (this.#shortCut && succeedsAtOnce) this.#endShortCut(this.#shortCut, observation, yielded);
    else this.#step(Input.Ended, attempt, observation);
    if (this.#unended === 0) this.#release?.();
  }

  emit(event: Decision | Sighting): void {
    const { options, className } = this.#lane;
    if (!options.onEvent && !this.#telemetry) return;
    const told = {
      ...event,
      key: this.#setup.identity.key,
      elapsed_ms: this.#alarm.now() - this.#began,
      client: options.name,
      class: className,
    };
    tell(this.#telemetry?.see, told);
    tell(options.onEvent, told);
  }

  /** Tells the engine whatever has been kept from it while all went well. */
  #catchUp(): void {
    if (this.#shortCut) this.#begin();
    const head = this.#head;
    this.#head = undefined;
    if (head && !this.#isFinished)
      this.#tell(Input.StatusSeen, head.attempt, head.observe(), head.at);
  }

  #begin(): void {
    this.#journal = [];
    this.#slot = this.#lane.machine.begin(this.#began, this.#setup, this.#journal, this.#shortCut);
    this.#shortCut = null;
  }

  #endShortCut(shortCut: ShortCut, ending: Observation, yielded: Yield): void {
    const { machine } = this.#lane;
    const now = this.#alarm.now();
    const tookMs = now - this.#began;
    this.#shortCut = null;
    this.#isFinished = true;
    this.#alarm.set(NONE, now);
    this.#stopWatching?.();
    machine.endShortCut(tookMs);
    const origin = { machine, terms: shortCut.terms, journal: { shortCut, tookMs, ending } };
    this.#resolve(newOutcome(shortCut.finish, this.#setup.identity, origin, yielded));
    this.emit(shortCut.finish);
  }

  #step(input: Input, of = 0, observation: Observation = NOTHING, now = this.#alarm.now()): void {
    this.#catchUp();
    const isLive = !this.#isFinished;
    if (this.#slot === NONE || !(isLive || input === Input.Ended)) return;
    // An abort that is still on its way must get there before any step that could send.
    const isOvertaken = isLive && input !== Input.Abort && this.#setup.signal?.aborted;
    if (isOvertaken) {
      this.#step(Input.Abort, 0, NOTHING, now);
      this.#step(input, of, observation, now);
      return;
    }
    // The key matters only if the call goes on.
    const isSuccess = input === Input.Ended && signalOf(observation) === "success";
    if (isLive && !isSuccess && this.isKeyUsed?.() === !this.#wasKeyUsed) {
      this.#wasKeyUsed = !this.#wasKeyUsed;
      // Not a step of its own, which an abort would overtake. The engine sends nothing on it.
      this.#tell(Input.KeyUse, Number(this.#wasKeyUsed), NOTHING, now);
    }
    this.#tell(input, of, observation, now);
  }

  #tell(input: Input, of: number, observation: Observation, now: number): void {
    const lane = this.#lane;
    const journal = this.#isFinished ? undefined : this.#journal;
    const step = lane.machine.step(this.#slot, now, input, of, observation, journal);
    // The event may be an old one, such as a head that was kept from the engine.
    this.#alarm.set(step.wakeAt, this.#alarm.now());
    this.#setQueued(step.isQueued);
    if (step.queueCanAdvance) lane.wakeOldest();
    for (const decision of step.decisions) this.#perform(decision);
  }

  #perform(decision: Decision): void {
    switch (decision.type) {
      case "send": {
        const attempt = new LiveAttempt(decision, this.#setup.identity);
        // A first `push` would make room for 17.
        if (decision.attempt === 1) this.#attempts = [attempt];
        else this.#attempts.push(attempt);
        this.#unended++;
        if (this.#telemetry)
          this.#telemetry.within(decision, () => this.#work.start(attempt, this));
        else this.#work.start(attempt, this);
        break;
      }
      case "finish":
        this.#finish(decision);
        break;
      case "abandon":
        this.#abandon(decision.attempt, decision.why);
        break;
      case "reconcile":
        this.#runningHooks()
          .reconcile(decision)
          .then((answer: Answer | undefined) => this.#answered(decision.lookup, answer));
        break;
      case "abandon_lookup":
        this.#hooks?.abandonLookup();
        break;
      case "request_cancel":
        this.#canceling = this.#runningHooks()
          .cancel(decision)
          .then(() => this.#step(Input.CancelReturned));
        break;
    }
    this.emit(decision);
  }

  #abandon(number: number, why: Abandoned): void {
    let reason: unknown = this.#setup.signal?.reason;
    if (why === "timed_out") {
      reason = timeoutError(`Attempt ${number}`);
      this.#latest = { error: reason };
    } else if (why === "superseded") {
      reason = new DOMException("Other evidence settled the call.", "AbortError");
    }
    const attempt = this.#attempts[number - 1];
    if (attempt) LiveAttempt.abort(attempt, reason);
  }

  #answered(lookup: number, answer: Answer | undefined): void {
    if (!answer) {
      this.#step(Input.LookupFailed, lookup);
      return;
    }
    if (answer.effect === "committed" && "result" in answer) {
      const { result } = answer;
      this.#found = isResponse(result) ? { result, response: result } : { result };
    }
    if (!this.#isFinished) this.emit({ type: "answered", lookup, effect: answer.effect });
    const finding = this.#lane.machine.names.findings.indexOf(answer.effect);
    this.#step(Input.Answered, lookup, [finding, NONE]);
  }

  #finish(finish: Finish): void {
    const { machine } = this.#lane;
    const { identity, signal } = this.#setup;
    this.#isFinished = true;
    this.#stopWatching?.();
    const { flags, budgetMs, token, unixMs } = this.#setup;
    const origin = { machine, terms: { flags, budgetMs, token, unixMs }, journal: this.#journal };
    const last = finish.result_from === null ? this.#found : this.#lastYield;
    const result = finish.verdict === "succeeded" ? last : undefined;
    const outcome = newOutcome(finish, identity, origin, result);
    if (!result) {
      if (outcome.kind !== "succeeded" && this.#response)
        setRaw(outcome, "response", this.#response);
      const { result: returned, response } = this.#latest ?? {};
      if (outcome.kind !== "succeeded" && returned && !response)
        setRaw(outcome, "returned", returned);
      if (finish.stopped_by === "aborted") setRaw(outcome, "error", signal?.reason);
      else if (this.#latest && "error" in this.#latest)
        setRaw(outcome, "error", this.#latest.error);
    }
    if (outcome.kind === "indeterminate" || (outcome.kind === "succeeded" && !result)) {
      const now = this.#alarm.now();
      const forRepeat = machine.dependency.token_for_a_repeat(
        this.#slot,
        identity.key,
        now,
        Date.now(),
      );
      this.#setup.tokenForRepeat = forRepeat;
      if (outcome.kind === "indeterminate") outcome.resume = forRepeat;
    }
    if (this.#unended === 0) this.#releaseSlot();
    else this.#linger();
    if (this.#canceling) this.#canceling.then(() => this.#resolve(outcome));
    else this.#resolve(outcome);
  }

  #linger(): void {
    const release = (): void => {
      this.#lane.forget(release);
      this.#release = undefined;
      this.#releaseSlot();
    };
    this.#release = release;
    this.#lane.linger(release);
  }

  #releaseSlot(): void {
    this.#lane.machine.dependency.release(this.#slot);
    this.#slot = NONE;
  }

  #setQueued(isQueued: boolean): void {
    if (isQueued) {
      this.#leaveQueue ??= this.#lane.enqueue(() => this.wake());
    } else {
      this.#leaveQueue?.();
      this.#leaveQueue = undefined;
    }
  }

  #runningHooks(): RunningHooks {
    this.#hooks ??= new RunningHooks(this.#setup, (sighting: Sighting) => this.emit(sighting));
    return this.#hooks;
  }
}
