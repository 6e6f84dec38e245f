// Spans and metrics through the OpenTelemetry API, under the names that the Rust client uses.

import type { CallEvent, Decision, Telemetry } from "../api.js";
import type { Lane } from "../lane.js";

type Attributes = Record<string, string | number>;
type Backlog = { operation: string; stage: string; count: number; oldest_ms: number };
type Send = Extract<Decision, { type: "send" }>;

interface Span {
  setAttribute(name: string, value: string): unknown;
  addEvent(name: string, attributes: Attributes): unknown;
  setStatus(status: { code: number; message?: string }): unknown;
  end(): void;
}

interface Observer {
  observe(gauge: never, value: number, attributes: Attributes): void;
}

/** The part of `@opentelemetry/api` that is used. */
export interface OpenTelemetry {
  context: { active(): unknown; with(context: never, run: () => void): unknown };
  propagation: {
    inject(context: never, carrier: object): void;
    extract(context: never, carrier: object): unknown;
  };
  trace: {
    getTracer(name: string): {
      startSpan(name: string, options: { attributes: Attributes }, context?: never): Span;
    };
    setSpan(context: never, span: never): unknown;
  };
  metrics: {
    getMeter(name: string): {
      createCounter(name: string): { add(value: number, attributes: Attributes): void };
      createObservableGauge(name: string): unknown;
      addBatchObservableCallback(
        observe: (result: Observer) => Promise<void>,
        gauges: never[],
      ): void;
      createHistogram(
        name: string,
        options: object,
      ): { record(value: number, attributes: Attributes): void };
    };
  };
}

const ERROR = 2;
/** OpenTelemetry's own buckets are for milliseconds. */
const SECONDS = {
  unit: "s",
  advice: { explicitBucketBoundaries: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60] },
};

/** Gives a client's `telemetry` option. Pass it all of `import * as otel from "@opentelemetry/api"`. */
export function openTelemetry(otel: OpenTelemetry): Telemetry {
  if (!otel?.trace?.getTracer || !otel.metrics?.getMeter) {
    throw new TypeError("otel: expected the module @opentelemetry/api");
  }
  const labelsOf = new WeakMap<Lane, Attributes>();
  const telemetry = (client: unknown): ReturnType<Telemetry> => {
    const lane = client as Lane;
    const labels = labelsOf.get(lane) ?? {
      client: lane.options.name ?? "",
      policy_version: lane.machine.emptyTrace().policy.version ?? "",
      ...(lane.className && { class: lane.className }),
    };
    labelsOf.set(lane, labels);
    const { within, see } = spansOf(otel, labels);
    const abandoned = new Set<number>();
    return {
      within,
      see(event: CallEvent): void {
        // An abandoned attempt still ends, and would be counted twice.
        if (event.type === "ended" && abandoned.has(event.attempt)) return;
        if (event.type === "abandon") abandoned.add(event.attempt);
        see(event);
        measure(otel, labels, event);
      },
    };
  };
  const { context, propagation } = otel;
  return Object.assign(telemetry, {
    traceparent(): string | undefined {
      const carrier: { traceparent?: string } = {};
      propagation.inject(context.active() as never, carrier);
      return carrier.traceparent;
    },
    follow(traceparent: string, start: () => void): void {
      context.with(propagation.extract(context.active() as never, { traceparent }) as never, start);
    },
  });
}

/** Reports a ledger's unfinished calls whenever metrics are collected. Call it once the SDK has started. */
export function observeBacklog(
  otel: OpenTelemetry,
  ledger: { backlog(): Promise<Backlog[]> },
): void {
  const meter = otel.metrics.getMeter("indoubt");
  const calls = meter.createObservableGauge("indoubt_backlog_calls") as never;
  const oldest = meter.createObservableGauge("indoubt_backlog_oldest_seconds") as never;
  meter.addBatchObservableCallback(
    async (result: Observer) => {
      for (const { operation, stage, count, oldest_ms } of await ledger.backlog()) {
        result.observe(calls, count, { operation, stage });
        result.observe(oldest, oldest_ms / 1000, { operation, stage });
      }
    },
    [calls, oldest],
  );
}

function spansOf({ context, trace }: OpenTelemetry, labels: Attributes): ReturnType<Telemetry> {
  const tracer = trace.getTracer("indoubt");
  const call = tracer.startSpan("indoubt.call", { attributes: labels });
  const inCall = trace.setSpan(context.active() as never, call as never) as never;
  const attempts = new Map<number, Span>();
  function end(attempt: number, name: string, value: string): void {
    attempts.get(attempt)?.setAttribute(name, value);
    attempts.get(attempt)?.end();
    attempts.delete(attempt);
  }
  return {
    within({ attempt, kind, budget_ms }: Send, start: () => void): void {
      const span = tracer.startSpan(
        "indoubt.attempt",
        { attributes: { attempt, kind, budget_ms } },
        inCall,
      );
      attempts.set(attempt, span);
      context.with(trace.setSpan(inCall, span as never) as never, start);
    },
    see(event: CallEvent): void {
      if (event.type === "ended") end(event.attempt, "signal", event.signal);
      else if (event.type === "abandon") end(event.attempt, "why", event.why);
      else if (event.type === "answered") call.addEvent("answered", { finding: event.effect });
      else if (event.type === "sleep") call.addEvent("sleep", { backoff_ms: event.delay_ms });
      else if (event.type === "suppress")
        call.addEvent("suppress", { kind: event.kind, reason: event.reason });
      else if (event.type === "finish") {
        call.setAttribute("verdict", event.verdict);
        call.setAttribute("retry_advice", event.retry_advice);
        if (event.verdict !== "succeeded") call.setStatus({ code: ERROR, message: event.message });
        call.end();
      }
    },
  };
}

/** An instrument that was made before the SDK started would stay empty, so none is kept. */
function measure({ metrics }: OpenTelemetry, labels: Attributes, event: CallEvent): void {
  const meter = metrics.getMeter("indoubt");
  const count = (name: string, label: Attributes): void =>
    meter.createCounter(name).add(1, { ...labels, ...label });
  const time = (name: string, ms: number): void =>
    meter.createHistogram(name, SECONDS).record(ms / 1000, labels);
  switch (event.type) {
    case "send":
      count("indoubt_attempts_total", { kind: event.kind });
      time("indoubt_attempt_budget_seconds", event.budget_ms);
      break;
    case "ended":
      count("indoubt_endings_total", { signal: event.signal });
      break;
    case "abandon":
      if (event.why === "timed_out") count("indoubt_endings_total", { signal: event.why });
      break;
    case "sleep":
      time("indoubt_backoff_seconds", event.delay_ms);
      break;
    case "suppress":
      count("indoubt_suppressed_total", { reason: event.reason });
      break;
    case "finish":
      count("indoubt_calls_total", { verdict: event.verdict });
      break;
  }
}
