// The call machine's side of the wasm boundary. `src/client/wire.rs` writes the same layout.

import type { Decision } from "./api.js";
import { Content, isObject } from "./content.js";
import type { PolicyDocument, ResumeToken, Signal, Trace } from "./generated.js";
import { rememberingLast } from "./memo.js";
import { Arrival, Dependency, Input, Part, Tag } from "./wasm/client.js";
import { type Instance, instance } from "./wasm.js";

export const NONE = -1;
const RECORD_START = 4;
const ACTIONS_START = 12;
const ACTION_LENGTH = 10;
const MAX_TALLY: number = 2 ** 20;

/** A signal with where it came from, and the server's hint in milliseconds. */
export type Observation = readonly [signal: number, hint: number];

/** The request that a reply answers. */
export interface Asked {
  method: string;
  /** Empty if it is not known. */
  path: string;
  flags: number;
}

export const ANY_WRITE: Asked = { method: "POST", path: "", flags: 0 };

/** What the engine is told about one call. */
export interface Terms {
  flags: number;
  budgetMs: number;
  token: ResumeToken | undefined;
  unixMs: number;
}

export interface Step {
  wakeAt: number;
  isQueued: boolean;
  queueCanAdvance: boolean;
  decisions: Decision[];
}

/** What the engine said, once, about a call whose first attempt succeeds. */
export interface ShortCut {
  terms: Terms;
  send: Extract<Decision, { type: "send" }>;
  finish: Extract<Decision, { type: "finish" }>;
  /** The first step, as a journal has it. */
  record: number[];
  attemptHeader: string | undefined;
}

/** All that a trace is built from, besides the call's terms. */
export type Journal = number[] | { shortCut: ShortCut; tookMs: number; ending: Observation };

export function observation(signal: Signal, hint: number = NONE): Observation {
  return [instance().signals.indexOf(signal), hint];
}

export function signalOf(seen: Observation): Signal {
  return instance().signals[seen[0] & 0xff] as Signal;
}

/** Whether it is a success and says nothing more, apart from its status and its rule. */
export function isPlainSuccess(seen: Observation): boolean {
  return seen[0] < 1 << 26 && seen[1] === NONE && signalOf(seen) === "success";
}

function isSend({ type }: Decision): boolean {
  return type === "send";
}

export function wasJudgedByRule([name]: Observation): boolean {
  return (name & 0xff00) !== 0;
}

export class Machine {
  readonly names: Instance = instance();
  readonly success: Observation = observation("success");
  readonly hasReplyRules: boolean;
  /** What the policy makes of a request, as `Flag`s. */
  readonly requestFlags: Dependency["request_flags"];
  /** What the policy makes of arbitrary work, as `Flag`s. */
  readonly workFlags: number;
  readonly keyPlaces: [header: string, field: string];
  /** `Request-Attempt` for the last send that was decided, if the policy asks for it. */
  attemptHeader: string | undefined;
  #numbers: Float64Array = new Float64Array();
  #isSeeded = false;
  #plainValue: [fields: string[] | undefined, Observation] | undefined;
  readonly #shortCuts: (ShortCut | null)[] = [];
  /** The calls on the short cut that the engine has not been told of. */
  #begun = 0;
  #succeeded = 0;
  #attemptMs = 0;

  constructor(readonly dependency: Dependency) {
    this.hasReplyRules = dependency.has_reply_rules();
    this.requestFlags = rememberingLast(dependency.request_flags.bind(dependency));
    this.workFlags = this.requestFlags("POST", "", false);
    this.keyPlaces = dependency.key_places();
  }

  static of(policy: PolicyDocument): Machine {
    instance();
    return new Machine(new Dependency(policy));
  }

  /** Starts the budgets, the breaker and the counters afresh. */
  reset(): void {
    // It seeds only jitter, and Node takes 10 ms to load `crypto`.
    this.dependency.seed(Math.random() * 2 ** 32, Math.random() * 2 ** 32);
    this.#isSeeded = true;
    this.#begun = this.#succeeded = this.#attemptMs = 0;
  }

  /** Begins a call outside the engine, if the engine allows that for such a call. */
  beginShortCut({ flags, budgetMs, token }: Terms): ShortCut | null {
    if (budgetMs !== NONE || token) return null;
    if (!this.#isSeeded) this.reset();
    if (this.#shortCuts[flags] === undefined) this.#shortCuts[flags] = this.#askShortCut(flags);
    if (this.#begun === MAX_TALLY) this.addTally();
    const shortCut = this.#shortCuts[flags];
    if (shortCut) this.#begun++;
    this.attemptHeader = shortCut?.attemptHeader;
    return shortCut;
  }

  endShortCut(tookMs: number): void {
    this.#succeeded++;
    this.#attemptMs += tookMs;
  }

  /** Brings the engine's budgets and counters up to date. */
  addTally(): void {
    if (this.#begun + this.#succeeded === 0) return;
    this.dependency.add(this.#begun, this.#succeeded, this.#attemptMs);
    this.#begun = this.#succeeded = this.#attemptMs = 0;
  }

  /** Returns the call's slot, and starts its journal. It carries on from `shortCut`, if given. */
  begin(now: number, terms: Terms, journal: number[], shortCut: ShortCut | null): number {
    const { flags, budgetMs, token, unixMs } = terms;
    if (!this.#isSeeded) this.reset();
    this.addTally();
    const seed = shortCut ? Math.random() * Number.MAX_SAFE_INTEGER : NONE;
    const slot = this.dependency.begin(now, flags, budgetMs, token, unixMs, seed);
    this.#refresh();
    journal.push(this.#at(0), this.#at(1), ...(shortCut?.record ?? []));
    return slot;
  }

  step(
    slot: number,
    now: number,
    input: Input,
    of: number,
    [name, hint]: Observation,
    journal: number[] | undefined,
  ): Step {
    this.addTally();
    this.dependency.step(slot, now, input, of, name, hint);
    this.#refresh();
    for (let index = RECORD_START; index < ACTIONS_START; index++) journal?.push(this.#at(index));
    const decisions: Decision[] = [];
    for (let index = 0; index < this.#at(3); index++) {
      decisions.push(this.#decision(ACTIONS_START + index * ACTION_LENGTH));
    }
    const step = {
      wakeAt: this.#at(0),
      isQueued: this.#at(1) === 1,
      queueCanAdvance: this.#at(2) === 1,
      decisions,
    };
    // Last, because it allocates, which can detach the view.
    if (decisions.some(isSend)) this.attemptHeader = this.dependency.attempt_header();
    return step;
  }

  trace({ flags, budgetMs, token, unixMs }: Terms, journal: Journal): Trace {
    const numbers = Float64Array.from(Array.isArray(journal) ? journal : writtenOut(journal));
    return this.dependency.trace(flags, budgetMs, token, unixMs, numbers);
  }

  /** A trace is how this module writes out its policy. */
  emptyTrace(): Trace {
    return this.trace({ flags: 0, budgetMs: NONE, token: undefined, unixMs: 0 }, [0, 0]);
  }

  /** `arrival` is a set of `Arrival`s. */
  observeReply(
    { method, path, flags }: Asked,
    status: number,
    content: Pick<Content, "ask">,
    arrival: number,
  ): Observation {
    this.dependency.observe_reply(method, path, flags, status, arrival, content, Date.now());
    return this.#observation();
  }

  /** What a value that work returned proves. The engine is not asked what it has already answered. */
  observeValue(asked: Asked, value: unknown): Observation {
    this.#plainValue ??= this.#askPlainValue();
    const [fields, seen] = this.#plainValue;
    const isPlain = fields && isObject(value) && !fields.some((name: string) => name in value);
    return isPlain ? seen : this.observeReply(asked, 200, new Content({}, value), Arrival.AsValue);
  }

  /** The only fields that the engine reads in a value that lacks them, and its answer for that. */
  #askPlainValue(): [fields: string[] | undefined, Observation] {
    const fields: string[] = [];
    let readsMore = this.hasReplyRules;
    const ask = (part: Part, pointer: string): undefined => {
      readsMore ||= part !== Part.Field;
      fields.push(pointer.split("/")[1] ?? "");
    };
    const seen = this.observeReply(ANY_WRITE, 200, { ask }, Arrival.AsValue);
    return [readsMore ? undefined : fields, seen];
  }

  /** `writes` is how many its attempt made, or an `Unseen`. */
  qualify([name, hint]: Observation, writes: number): Observation {
    this.dependency.qualify(name, hint, writes);
    return this.#observation();
  }

  #askShortCut(flags: number): ShortCut | null {
    if (!this.dependency.short_cut(flags)) return null;
    const attemptHeader = this.dependency.attempt_header();
    this.#refresh();
    return {
      attemptHeader,
      terms: { flags, budgetMs: NONE, token: undefined, unixMs: 0 },
      send: this.#decision(ACTIONS_START),
      finish: this.#decision(ACTIONS_START + ACTION_LENGTH),
      record: [...this.#numbers.subarray(RECORD_START, ACTIONS_START)],
    } as ShortCut;
  }

  #observation(): Observation {
    this.#refresh();
    return [this.#at(0), this.#at(1)];
  }

  /** Growing the memory detaches the view. */
  #refresh(): void {
    if (this.#numbers.length === 0) {
      this.#numbers = new Float64Array(this.names.memory.buffer, this.dependency.output() >>> 0);
    }
  }

  #at(index: number): number {
    return this.#numbers[index] as number;
  }

  #optional(index: number): number | null {
    return this.#at(index) === NONE ? null : this.#at(index);
  }

  #name<Name>(names: Name[], index: number): Name {
    return names[this.#at(index)] as Name;
  }

  #optionalName<Name>(names: Name[], index: number): Name | null {
    return this.#at(index) === NONE ? null : this.#name(names, index);
  }

  #decision(at: number): Decision {
    const { kinds, abandonments, suppressions } = this.names;
    const first = this.#at(at + 1);
    switch (this.#at(at)) {
      case Tag.Send:
        return {
          type: "send",
          attempt: first,
          kind: this.#name(kinds, at + 2),
          timeout_ms: this.#at(at + 3),
          budget_ms: this.#at(at + 4),
        };
      case Tag.Finish:
        return this.#finish(at);
      case Tag.Abandon:
        return { type: "abandon", attempt: first, why: this.#name(abandonments, at + 2) };
      case Tag.Queue:
        return { type: "queue" };
      case Tag.Sleep:
        return { type: "sleep", delay_ms: first };
      case Tag.Reconcile:
        return {
          type: "reconcile",
          lookup: first,
          attempt: this.#at(at + 2),
          timeout_ms: this.#at(at + 3),
        };
      case Tag.AbandonLookup:
        return { type: "abandon_lookup", lookup: first };
      case Tag.RequestCancel:
        return { type: "request_cancel", timeout_ms: first, explicit: this.#at(at + 2) === 1 };
      case Tag.Suppress:
        return {
          type: "suppress",
          kind: this.#name(kinds, at + 1),
          reason: this.#name(suppressions, at + 2),
        };
      default:
        throw new Error("The engine gave an action that this client does not know.");
    }
  }

  #finish(at: number): Decision {
    const names = this.names;
    const because = this.#name(names.reasonSentences, at + 3);
    const stopped = this.#optionalName(names.suppressionSentences, at + 5);
    return {
      type: "finish",
      verdict: this.#name(names.verdicts, at + 1),
      retry_advice: this.#name(names.advice, at + 2),
      reason: this.#name(names.reasons, at + 3),
      terminal_class: this.#optionalName(names.terminalClasses, at + 4),
      stopped_by: this.#optionalName(names.suppressions, at + 5),
      message: stopped === null ? because : `${stopped} ${because}`,
      attempts: this.#at(at + 6),
      result_from: this.#optional(at + 7),
      may_still_land: this.#at(at + 8),
      retry_after_ms: this.#optional(at + 9),
    };
  }
}

/** Its second step has the conditions of its first, and with no backoff it needs no seed. */
function writtenOut({ shortCut, tookMs, ending }: Exclude<Journal, number[]>): number[] {
  const event = [tookMs, Input.Ended, 1, ...ending];
  return [0, 0, ...shortCut.record, ...event, ...shortCut.record.slice(event.length)];
}
