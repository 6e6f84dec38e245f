const FAULTS = ["commit_and_drop", "drop", "commit_and_stall", "stall", "refuse"] as const;

/** What becomes of one request. A reply commits if its status is 2xx, unless `commits` says otherwise. */
export type Step = (typeof FAULTS)[number] | "ok" | ScriptedReply;

export interface ScriptedReply {
  status: number;
  headers?: Record<string, string> | undefined;
  /** Text is sent as it is, and anything else as JSON. */
  body?: unknown;
  commits?: boolean | undefined;
}

export interface ScriptOptions {
  /** Whether a key commits only once, as at an `idempotency_key` destination. */
  deduplicates?: boolean | undefined;
  /** The default is `Idempotency-Key`. */
  keyHeader?: string | undefined;
}

export interface ScriptedFetch {
  (input: string | URL | Request, init?: RequestInit): Promise<Response>;
  /** How many writes truly took effect. */
  commits: number;
  /** Each request that was made, with its body unread. */
  readonly requests: Request[];
}

/** A `fetch` that opens no socket. Each request takes the next step, and the last step repeats. */
export function scriptedFetch(script: readonly Step[], options: ScriptOptions = {}): ScriptedFetch {
  if (!Array.isArray(script) || script.length === 0 || !script.every(isStep)) {
    throw new TypeError(`script: expected a list of ok, ${FAULTS.join(", ")} or { status }`);
  }
  const { deduplicates = false, keyHeader = "idempotency-key" } = options;
  const committed = new Set<string>();

  async function send(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const request = new Request(input, init);
    request.signal.throwIfAborted();
    const given = script[Math.min(fetch.requests.push(request), script.length) - 1] as Step;
    const step = given === "ok" ? { status: 200, body: {} } : given;
    const key = deduplicates ? request.headers.get(keyHeader) : null;
    const isRepeat = key !== null && committed.has(key);
    if (commits(step) && !isRepeat && !/^(GET|HEAD|OPTIONS)$/.test(request.method)) {
      fetch.commits++;
      if (key !== null) committed.add(key);
    }
    return typeof step === "string" ? suffer(step, request.signal) : responseOf(step);
  }
  const fetch: ScriptedFetch = Object.assign(send, { commits: 0, requests: [] });
  return fetch;
}

function isStep(step: Step): boolean {
  return typeof step === "string"
    ? step === "ok" || FAULTS.includes(step)
    : Number.isInteger(step?.status);
}

function commits(step: Exclude<Step, "ok">): boolean {
  return typeof step === "string" ? step.startsWith("commit") : (step.commits ?? step.status < 300);
}

function responseOf({ status, headers = {}, body }: ScriptedReply): Response {
  const isText = body === undefined || typeof body === "string";
  return isText
    ? new Response(body, { status, headers })
    : Response.json(body, { status, headers });
}

/** Fails as Node's own `fetch` does. */
function suffer(fault: (typeof FAULTS)[number], signal: AbortSignal): Promise<never> {
  const [code, syscall] = fault === "refuse" ? ["ECONNREFUSED", "connect"] : ["ECONNRESET", "read"];
  const cause = Object.assign(new Error(`${syscall} ${code}`), { code, syscall });
  return new Promise((_: unknown, reject: (error: unknown) => void) => {
    if (fault.endsWith("stall")) signal.addEventListener("abort", () => reject(signal.reason));
    else reject(new TypeError("fetch failed", { cause }));
  });
}
