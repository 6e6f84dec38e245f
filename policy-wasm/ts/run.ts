// Any async work, as attempts.

import type { Attempt, Classifier, HeaderSource, ResultClassifier, RunOptions } from "./api.js";
import { LiveAttempt } from "./attempt.js";
import type { Call, Work } from "./call.js";
import { classified } from "./classifiers.js";
import { Content, isError, isObject, statusOf } from "./content.js";
import { DEFAULT_MAX_BODY_BYTES, discard, readUpTo } from "./http/body.js";
import type { Lane } from "./lane.js";
import {
  type Asked,
  type Machine,
  type Observation,
  observation,
  signalOf,
  wasJudgedByRule,
} from "./machine.js";
import { isResponse, type Yield } from "./outcome.js";
import { Arrival, Flag } from "./wasm/client.js";

const JSON_TYPE = /[/+]json\s*(;|$)/i;

export class RunWork implements Work {
  readonly #classify: Classifier | undefined;
  readonly #classifyResult: ResultClassifier<never> | undefined;
  #unread: Response | undefined;

  constructor(
    private readonly lane: Lane,
    private readonly work: (attempt: Attempt) => unknown,
    options: RunOptions<unknown>,
  ) {
    this.#classify = options.classify ?? lane.options.classify;
    this.#classifyResult = options.classifyResult ?? lane.options.classifyResult;
  }

  start(attempt: LiveAttempt, call: Call): void {
    // It may hold the only connection that this attempt could use.
    if (this.#unread) discard(this.#unread);
    const { workFlags } = this.lane.machine;
    if (workFlags & Flag.NeedsKey) call.isKeyUsed = (): boolean => this.#isKeyUsedBy(attempt);
    const given = LiveAttempt.spreadable(attempt);
    const { work } = this;
    let running: unknown;
    try {
      running =
        workFlags & Flag.IsRead ? work(given) : LiveAttempt.outgoing(attempt).watch(work, given);
    } catch (error) {
      running = Promise.reject(error);
    }
    Promise.resolve(running).then(
      (result: unknown) => this.#returned(attempt, call, result),
      (error: unknown) => this.#threw(attempt, call, { error }),
    );
  }

  #isKeyUsedBy(attempt: LiveAttempt): boolean {
    const { path } = LiveAttempt.outgoing(attempt).asked;
    const flags = this.lane.machine.dependency.request_flags("POST", path, false);
    return LiveAttempt.isKeyKnown(attempt) && !!(flags & Flag.NeedsKey);
  }

  /** It makes no promise unless it has to wait, since one costs a tenth of a quick call. */
  #returned(attempt: LiveAttempt, call: Call, result: unknown): void {
    const { machine, options } = this.lane;
    const judging = { machine, asked: LiveAttempt.outgoing(attempt).asked, call, attempt };
    const yielded: Yield = { result };
    let judged: Observation | Promise<Observation>;
    try {
      if (isResponse(result)) yielded.response = result;
      judged = this.#classifyResult
        ? this.#askClassifier(judging, result)
        : judge(judging, result, options.maxBodyBytes);
    } catch (error) {
      judged = Promise.reject(error);
    }
    if (!(judged instanceof Promise)) this.#end(attempt, call, judged, yielded);
    else {
      judged.then(
        (seen: Observation) => this.#end(attempt, call, seen, yielded),
        (error: unknown) => this.#threw(attempt, call, { ...yielded, error }),
      );
    }
  }

  async #askClassifier(judging: Judging, result: unknown): Promise<Observation> {
    const { machine, call, asked } = judging;
    const classify = (): ReturnType<ResultClassifier<never>> =>
      this.#classifyResult?.call(undefined, result as never);
    const said = await classified(machine, call, asked, "classifyResult", classify);
    return said ?? judge(judging, result, this.lane.options.maxBodyBytes);
  }

  async #threw(attempt: LiveAttempt, call: Call, yielded: Yield): Promise<void> {
    const { asked } = LiveAttempt.outgoing(attempt);
    const classify = (): ReturnType<Classifier> => this.#classify?.call(undefined, yielded.error);
    const said = await classified(this.lane.machine, call, asked, "classify", classify);
    this.#end(attempt, call, said ?? observation("unrecognised"), yielded);
  }

  #end(attempt: LiveAttempt, call: Call, seen: Observation, yielded: Yield): void {
    if (yielded.response && call.isFinished) discard(yielded.response);
    else this.#unread = yielded.response;
    call.ended(
      attempt,
      LiveAttempt.outgoing(attempt).qualify(this.lane.machine, seen, "work"),
      yielded,
    );
  }
}

interface Judging {
  machine: Machine;
  asked: Asked;
  call: Call;
  attempt: LiveAttempt;
}

/** Many libraries resolve with a 503 or an error in hand. It throws such an error. */
function judge(
  judging: Judging,
  result: unknown,
  maxBodyBytes: number | undefined,
): Observation | Promise<Observation> {
  const { machine, asked } = judging;
  if (typeof result === "string" && result[0] === "{") return machine.observeValue(asked, result);
  if (!isObject(result)) return machine.success;
  if (isResponse(result)) return judgeResponse(judging, result, maxBodyBytes);
  if (isError(result)) throw result;
  // Another call's outcome. It may be about only a part of this work, so its failure proves nothing.
  if ("retry_advice" in result && /^(failed|indeterminate)$/.test(`${result.kind}`)) throw result;
  const { error, data, headers, response } = result;
  if (error && isResponse(response))
    return judgeContent(judging, response, new Content(response.headers, error));
  const status = statusOf(result);
  if (status) {
    const body = data ?? result.body;
    const isStream = isObject(body) && Symbol.asyncIterator in body;
    const content = new Content(headers as HeaderSource, isStream ? undefined : body);
    return machine.observeReply(asked, status, content, arrivalOf(result));
  }
  // A row can have `data` and `error` columns, but its error is text and its data is there.
  const isEnvelope = "data" in result && (!data || isObject(error));
  const seen = machine.observeValue(asked, result);
  const saysError = error && (isEnvelope || result.ok === false || result.success === false);
  if (saysError && (signalOf(seen) === "success" || !wasJudgedByRule(seen))) throw error;
  return seen;
}

/** Where each library says whether it followed a redirect. */
interface Redirects {
  redirected?: boolean;
  /** got, which empties the list when it retries. */
  redirectUrls?: unknown[];
  retryCount?: number;
  /** superagent */
  redirects?: unknown[];
  /** axios, in Node */
  request?: { _redirectable?: { _redirectCount?: number } };
  /** undici's `request` follows none, unless an interceptor gives it a `context`. */
  opaque?: unknown;
  context?: unknown;
}

function arrivalOf(reply: Redirects): number {
  const followed =
    reply.redirected ??
    (reply.redirectUrls ?? reply.redirects)?.length ??
    reply.request?._redirectable?._redirectCount ??
    ("opaque" in reply && !reply.context ? 0 : undefined);
  if (followed) return Arrival.Redirected;
  return followed === undefined || reply.retryCount ? Arrival.Moved : 0;
}

function judgeContent(
  { machine, asked }: Judging,
  response: Response,
  content: Content,
): Observation {
  const arrival = response.redirected ? Arrival.Redirected : 0;
  return machine.observeReply(asked, response.status, content, arrival);
}

/** The body is the caller's to read, so a copy is read, and only if the engine asks for it. */
async function judgeResponse(
  judging: Judging,
  response: Response,
  maxBodyBytes: number = DEFAULT_MAX_BODY_BYTES,
): Promise<Observation> {
  const content = new Content(response.headers);
  const seen = judgeContent(judging, response, content);
  // With no rule to read it, only JSON can matter, and another body may be a stream with no end.
  const mayMatter = (): boolean =>
    judging.machine.hasReplyRules || JSON_TYPE.test(`${response.headers.get("content-type")}`);
  if (!content.wasBodyNeeded || !response.body?.getReader || !mayMatter()) return seen;
  const { machine, call, attempt } = judging;
  call.headSeen(
    attempt,
    () => LiveAttempt.outgoing(attempt).qualify(machine, seen, "work"),
    response,
  );
  try {
    const copy = response.clone().body as ReadableStream<Uint8Array>;
    const body = await readUpTo(copy, maxBodyBytes);
    return judgeContent(judging, response, new Content(response.headers, body));
  } catch {
    // The body was cut, or the work has already read it.
    return seen;
  }
}
