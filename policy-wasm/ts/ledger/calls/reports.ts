// What a destination says by itself: finding the calls that a report names, and keeping one that
// names none yet.

import {
  awaitEach,
  inTransactionOf,
  type Queries,
  type Steps,
  step,
} from "../database/database.js";
import { hasCode } from "../errors.js";
import { resultJson } from "../json.js";
import { check, identify, shortName, textOf } from "../options.js";
import { type Id, wasm } from "../rules.js";
import type { Store } from "../store.js";
import type { DurableOutcome, ReportedAs, ReportedCall, ReportOptions } from "./api.js";
import { Driver } from "./driver.js";

const WAYS_TO_NAME = ["key", "wireKey", "reference"] as const;

interface Report {
  by: (typeof WAYS_TO_NAME)[number];
  name: string;
  operation: string;
  tenant: string | undefined;
  finding: string;
  result: string | undefined;
}

type Match = [...Id, generation: number];
type Kept = [reference: string, operation: string, tenant: string, finding: string, string | null];

export function report(
  store: Store,
  call: ReportedCall,
  finding: ReportedAs,
  options: ReportOptions & { tx?: unknown } = {},
): DurableOutcome | undefined | Promise<DurableOutcome | undefined> {
  return inTransactionOf(store.database, options, function* record(on: Queries) {
    check("report", options);
    const made = reportOf(store, call, finding, options.result);
    if (on.isUnproven) {
      yield on.query(store.sql.calls.join);
      yield on.query(store.sql.calls.prove_joined);
    }
    const outcome = yield* tellCalls(store, on, made);
    if (!outcome && made.by === "reference") yield* keep(store, on, made);
    return outcome;
  });
}

/** Passes on the kept reports that the statement `matched` gives, and says how many there were. */
export async function deliverReports(
  store: Store,
  matched: string,
  values: unknown[],
): Promise<number> {
  const { database, sql } = store;
  const rows = (await database.query(matched, values)) as Kept[];
  for (const [name, operation, tenant, finding, json] of rows) {
    const result = json ?? undefined;
    const kept: Report = { by: "reference", name, operation, tenant, finding, result };
    await awaitEach(tellCalls(store, database, kept)).catch((error: unknown) => {
      // A record that cannot be read is a person's to mend, and must not stop the others.
      if (!hasCode(error, "damaged")) throw error;
    });
    await database.query(sql.reports.delete, [name, operation, tenant, finding]);
  }
  return rows.length;
}

function reportOf(store: Store, call: ReportedCall, finding: ReportedAs, result: unknown): Report {
  check("reported", call);
  const given: Partial<Record<Report["by"], unknown>> = call;
  const [by, another] = WAYS_TO_NAME.filter((way: Report["by"]) => given[way] !== undefined);
  if (!by || another) throw new TypeError("call: expected one of key, wireKey and reference");
  const name = textOf(given[by]) as string;
  const operation = shortName("operation", call.operation);
  const tenant = call.tenant === undefined ? undefined : shortName("tenant", call.tenant);
  wasm().check_report(shortName("finding", finding), [name, operation, tenant ?? name]);
  return { by, name, operation, tenant, finding, result: storable(store, result) };
}

/** A result that cannot be stored is left out, since the finding matters more. */
function storable(store: Store, result: unknown): string | undefined {
  try {
    return resultJson(result, store.bounds.max_result_bytes);
  } catch (error) {
    store.report("a report's result was not stored", error);
    return undefined;
  }
}

function* tellCalls(store: Store, on: Queries, report: Report): Steps<DurableOutcome | undefined> {
  const { finding, result } = report;
  const calls = yield* callsOf(store, on, report);
  let outcome: DurableOutcome | undefined;
  for (const [tenant, key, operation, generation] of calls) {
    const task = { report: { finding, result, generation, matches: calls.length } };
    try {
      outcome = yield* new Driver(store, [tenant, key, operation], on).run(task);
    } catch (error) {
      if (!hasCode(error, "not_found")) throw error;
    }
  }
  return outcome;
}

function* callsOf({ sql }: Store, on: Queries, report: Report): Steps<Match[]> {
  const { by, name, operation, tenant } = report;
  if (by !== "key") {
    const find =
      by === "reference" ? sql.reports.calls_by_reference : sql.reports.calls_by_wire_key;
    return (yield* step(on.query(find, [name, operation, tenant ?? ""]))) as Match[];
  }
  try {
    return [[...identify({ tenant, key: name, operation }), 0]];
  } catch {
    // A key that no call could have is another system's.
    return [];
  }
}

function* keep({ sql, rules }: Store, on: Queries, report: Report): Steps<void> {
  const { name, operation, tenant = "", finding } = report;
  const [[now]] = (yield* step(on.query(sql.now))) as [[number]];
  const [result, expiresAt] = rules.keep_unmatched(report.result, now);
  yield on.query(sql.reports.keep, [name, operation, tenant, finding, result, expiresAt]);
}
