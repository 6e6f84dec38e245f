// Uses every export and option of the first release's npm package. Never edit this file.

import type * as api from "indoubt";
import { createClient, IndeterminateError, ResultLostError, statusRoutes } from "indoubt";
import * as engine from "indoubt/engine";

function expect(actual: unknown, expected: unknown): void {
  const [got, wanted] = [JSON.stringify(actual), JSON.stringify(expected)];
  if (got !== wanted) throw new Error(`${got} is not ${wanted}`);
}

const span: api.Span = "10s";
const destination: api.Destination = "idempotency_key";
const policy: api.Policy = {
  version: "1",
  deadline: "1m",
  attempt_timeout: span,
  cleanup_reserve: "5s",
  min_attempt_time: 10,
  max_attempts: 2,
  destination,
  delivery: "effectively_once",
  key_retention: "24h",
  settle_time: "20s",
  clock_skew: "1s",
  refusal_statuses: [429, 503],
  success_statuses: [303],
  key_header: "Request-Id",
  propagate_budget: true,
  browser: false,
  backoff: { base: 1, max: "2ms", multiplier: 2, jitter: "full" },
  retry_budget: { enabled: true, ratio: "10%", initial: 50, max: 100, per_second: 1 },
  hedge: { enabled: false, after: "1s", percentile: 95, max: 1, ratio: 0.1, initial: 1 },
  breaker: {
    enabled: true,
    failure_ratio: 0.9,
    min_attempts: 99,
    window: "9s",
    open_for: "1s",
    probes: 1,
  },
  concurrency: { enabled: true, max_in_flight: 8, max_queue: 8 },
  reconcile: { timeout: "9s", interval: 1, max_lookups: 1 },
  retention: {
    ...{ caller_offline: "1h", queue: "1m", execution: "1m", late_response: "1m" },
    ...{ uncertain_effect: "1h", duplicate_risk: "24h", compensation: "1h", audit: "1h" },
    ...{ privacy_maximum: "48h", identity_is_sensitive: false },
  },
  layers: [{ name: "mesh", attempts: 1, hedges: 0 }],
};
const document: api.PolicyDocument = {
  ...policy,
  format: 1,
  classes: { once: { max_attempts: 1 } },
};

const url = "http://shop.test/orders";
const replies: (Response | Error)[] = [];
const requests: Request[] = [];
async function send(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  requests.push(new Request(input, init));
  const reply = replies.shift();
  return reply instanceof Response ? reply : Promise.reject(reply);
}

const events: api.CallEvent[] = [];
const classify: api.Classifier = (error: unknown) => {
  const headers: api.HeaderSource = { "retry-after": "0" };
  if (typeof error === "number") return { status: error, headers };
  const signal: api.Signal = "refused";
  return error === "busy" ? { signal, retry_after_ms: 1 } : error === "no" ? "rejected" : undefined;
};
const options: api.ClientOptions<never> = {
  onEvent: (event: api.CallEvent) => events.push(event),
  classify,
  fetch: send,
  maxBodyBytes: 16,
  stream: false,
};
const client: api.Client<never> = createClient(document, options);
export const double: api.Client<never> = {
  fetch: client.fetch,
  run: client.run,
  asFetch: client.asFetch,
  metrics: client.metrics,
  forClass: () => double,
};

replies.push(new Response(null, { status: 503 }), new Response("made", { status: 201 }));
const init: api.FetchInit<never> = {
  method: "POST",
  body: "tea",
  key: "order-1",
  fresh: true,
  budgetMs: 50_000,
  signal: new AbortController().signal,
  stream: true,
  maxBodyBytes: 8,
  duplex: "half",
};
const made: api.Outcome = await client.fetch(url, init);
const explained: api.Explained = made;
const base: api.OutcomeBase = made;
expect([made.kind, base.key, await base.response?.text()], ["succeeded", "order-1", "made"]);
const said: [api.RetryAdvice, api.Reason, api.TerminalClass | null, api.Suppression | null] = [
  explained.retry_advice,
  explained.reason,
  explained.terminal_class,
  explained.stopped_by,
];
expect(said, ["do_not_repeat", "committed", "succeeded", null]);
expect([made.attempts, made.may_still_land, made.retry_after_ms], [2, 0, null]);
expect([typeof made.message, requests[1]?.headers.get("request-id")], ["string", "order-1"]);
const told: (api.Decision | api.Sighting)[] = events;
expect(
  told.map(({ type }: api.Decision | api.Sighting) => type),
  ["send", "ended", "sleep", "send", "ended", "finish"],
);
expect([events[0]?.key, typeof events[0]?.elapsed_ms], ["order-1", "number"]);

const kinds: api.AttemptKind[] = [];
const ran = await client.run(
  ({ attempt, kind, key, signal, timeout_ms, budget_ms }: api.Attempt) => {
    kinds.push(kind);
    expect([key.length, signal.aborted, timeout_ms <= budget_ms], [36, false, true]);
    return attempt === 1 ? Promise.reject("busy") : 7;
  },
);
const succeeded = ran as api.Succeeded<number>;
expect([succeeded.result, kinds], [7, ["first", "retry"]]);
for (const error of ["no", 400]) {
  const given: api.RunOptions<never> = { classify };
  const failed = (await client.run(() => Promise.reject(error), given)) as api.Failed;
  expect([failed.kind, failed.error], ["failed", error]);
}

const stop = new AbortController();
const cancels: api.CancelRequest[] = [];
const stopping: api.CallOptions<never> = {
  signal: stop.signal,
  cancel: (request: api.CancelRequest) => cancels.push(request),
};
const unanswered = (): Promise<never> => new Promise(() => stop.abort());
const unknown = (await client.forClass("once").run(unanswered, stopping)) as api.Indeterminate;
const token: api.ResumeToken = unknown.resume;
const context: api.HookContext | undefined = cancels[0];
expect([unknown.kind, cancels[0]?.explicit, context?.key], ["indeterminate", true, token.key]);
const hooks: api.Hooks<number> = {
  reconcile: ({ key }: api.Lookup): api.Answer<number> => ({
    effect: "committed" satisfies api.Finding,
    result: key.length,
  }),
};
for (const resume of [token, JSON.stringify(token)]) {
  const found = await client.run<number>(() => Promise.reject("lost"), { ...hooks, resume });
  expect(found.kind === "succeeded" && found.result, 36);
}

const adapter = client.forClass("once").asFetch({ fresh: true });
const thrownBy = (reply: Response | Error): Promise<unknown> => {
  replies.push(reply);
  return adapter(url, { method: "POST" }).catch((error: unknown) => error);
};
const doubt = await thrownBy(new Error("reset"));
expect(doubt instanceof IndeterminateError && doubt.outcome.kind, "indeterminate");
const lost = await thrownBy(new Response("x".repeat(17)));
expect(lost instanceof ResultLostError && lost.outcome.kind, "succeeded");
replies.push(new Response("read"));
await createClient({}, options).fetch(new URL(url), { method: "PUT", key: false });
expect(requests.at(-1)?.headers.has("idempotency-key"), false);

globalThis.fetch = send;
const routes: api.StatusRouteOptions = { headers: { tenant: "acme" }, operation: "POST /orders" };
const asking = createClient(policy, statusRoutes("http://shop.test/operations", routes));
replies.push(
  Response.json({ operation_id: "k", reason: "committed" }),
  new Response("kept", { status: 201 }),
);
const verdict: api.Verdict = (await asking.run(() => Promise.reject("lost"), { key: "k" })).kind;
expect(
  [verdict, requests.at(-1)?.url, requests.at(-1)?.headers.get("tenant")],
  ["succeeded", "http://shop.test/operations/k/result?operation=POST+%2Forders", "acme"],
);

const metrics: api.ClientMetrics = client.metrics();
const totals: api.Metrics = metrics;
expect([totals.operations, totals.failed, metrics.in_flight, metrics.queued], [6, 2, 0, 0]);
expect([typeof metrics.retries_in_hand, "aborted" satisfies api.Abandoned], ["number", "aborted"]);

const trace: api.Trace = made.trace;
const replay: engine.Replay = engine.replay(trace);
expect([replay.outcome?.verdict, replay.diverges_at_step], ["succeeded", null]);
expect(replay.steps.length, trace.entries.length);

const room: engine.Room = { attempts_left: 1, usable: "1s", min_attempt_time: 1 };
const reply: engine.HttpReply = {
  method: "POST",
  status: 429,
  headers: { "retry-after": "2" },
  body_lost: false,
  redirected: false,
};
expect(engine.classify(engine.observeHttp(reply, policy), room).budget, "hint_too_long");
expect(engine.classify("not_sent").effect, "absent");
expect(engine.observeGrpc(8, "-1").hint, "stop");
expect(engine.observePostgres("40001", "committing").signal, "rolled_back");

const contract: engine.Contract = { destination: "lookup", settle_time: 5, key_retention: "1h" };
const sent: engine.Fact = {
  observer: "caller",
  at: 0,
  generation: 1,
  effect: 0,
  kind: "effect_sent",
};
const [ours, theirs] = [new engine.Evidence(contract).record(sent), new engine.Evidence(contract)];
const changes: engine.Change[] = ours.whatWouldChange();
expect([ours.states().includes("effect_in_flight"), changes.length > 0], [true, true]);
ours.merge(theirs.record({ ...sent, observer: "destination", kind: "effect_committed" }));
expect([ours.assess().verdict, ours.status("k", 1, "1s").operation_id], ["succeeded", "k"]);

const findings: engine.LintFinding[] = engine.lint({ retry_budget: { enabled: false } });
expect(
  findings.map((it: engine.LintFinding) => [it.code, it.severity, it.class, it.setting, !it.fix]),
  [["no_retry_budget", "warning", null, "retry_budget.enabled", false]],
);
expect(engine.worstCase(document)[0]?.kind, "attempt");
expect(engine.parsePolicy("max_attempts = 2").max_attempts, 2);
expect(engine.toMillis("1.5s"), 1500);
expect(engine.backoffDelays({ base: 50, jitter: "none" }, 1n, 2), [50, 100]);
const deadline = engine.Deadline.after(1000, "900ms");
expect([deadline.attemptTimeout(1250, 500, 100), deadline.remaining(1250)], [500, 650]);
expect(deadline.child(1250, "1s", 100).expiresAt, 1800);
expect(engine.Deadline.received(0, "1h", "2s").expiresAt, 2000);

console.log("it all works");
