// Reading what is unfinished, for the person on call.

import type { Row } from "../database/database.js";
import { hasCode, LedgerError } from "../errors.js";
import { identify } from "../options.js";
import { wasm } from "../rules.js";
import type { Store } from "../store.js";
import type { Backlog, CallFilter, CallId, CallOverview, ListedCall } from "./api.js";
import { type CallRow, callIn, nameOf, outcomeOf } from "./rows.js";

const DEFAULT_LIMIT = 100;
const STAGES = ["pending", "waiting", "review"] as const;

type Count = [operation: string, stage: string, count: number, oldestMicros: number];

export async function backlog(store: Store): Promise<Backlog[]> {
  const counts = (await store.database.query(store.sql.calls.backlog, [])) as Count[];
  const operations = new Set([...store.defined.keys(), ...counts.map(([name]: Count) => name)]);
  return [...operations].sort().flatMap((operation: string) =>
    STAGES.map((stage: Backlog["stage"]) => {
      const isThis = (it: Count): boolean => it[0] === operation && it[1] === stage;
      const [, , count = 0, oldestMicros = 0] = counts.find(isThis) ?? [];
      return { operation, stage, count, oldest_ms: Math.max(0, Math.floor(oldestMicros / 1000)) };
    }),
  );
}

export async function list(store: Store, filter: CallFilter): Promise<ListedCall[]> {
  const {
    limit = DEFAULT_LIMIT,
    offset = 0,
    stage = null,
    operation = null,
    tenant = null,
  } = filter;
  const values = [limit, offset, stage, operation, tenant];
  const rows = await store.database.query(store.sql.calls.unfinished, values);
  return rows.flatMap((row: Row) => listedIn(store, row) ?? []);
}

export async function overview(store: Store, call: CallId): Promise<CallOverview> {
  const id = identify(Object(call));
  const [row] = await store.database.query(store.sql.calls.read, id);
  if (!row) throw new LedgerError("not_found", `${nameOf(id)} is not on record`);
  const read = callIn(row);
  return { ...listed(read), steps: wasm().steps_of(read.stored) };
}

/** A damaged record is logged instead. */
export function listedIn(store: Store, row: Row): ListedCall | undefined {
  const read = callIn(row);
  try {
    return listed(read);
  } catch (error) {
    if (!hasCode(error, "damaged")) throw error;
    store.report(`${nameOf(read.id)} is in review, and cannot be read`, error);
    return undefined;
  }
}

function listed({ id: [tenant, key, operation], stored, payload: json }: CallRow): ListedCall {
  const outcome = outcomeOf(wasm().outcome_of(stored));
  const created_at_ms = Math.floor(stored.created_at / 1000);
  const payload: unknown = json === null ? undefined : JSON.parse(json);
  return { operation, key, tenant, created_at_ms, payload, outcome };
}
