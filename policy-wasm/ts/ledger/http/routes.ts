// The routes that let a caller find out what happened, or ask for it to stop.

import { MAX_TRIES } from "../database/database.js";
import { LedgerError } from "../errors.js";
import { identify } from "../options.js";
import { type Answer, failure, type Id } from "../rules.js";
import type { Store } from "../store.js";
import { type Outgoing, outgoing, REVISION } from "./guard.js";
import { answerTo, type Incoming, intentOf } from "./incoming.js";
import { holdsValue } from "./respond.js";

const PATH: RegExp = /\/operations\/([^/]+)(\/result|\/cancel)?$/;
const ROUTES: Record<string, string> = {
  GET: "status",
  POST: "status_of_request",
  "GET/result": "result",
  "POST/cancel": "cancel",
};

/** Gives nothing for a request that is not for one of them. */
export async function route(store: Store, incoming: Incoming): Promise<Outgoing | undefined> {
  const [, key, suffix = ""] = PATH.exec(incoming.path) ?? [];
  const name = ROUTES[incoming.method.replace("HEAD", "GET") + suffix];
  if (!key || !name) return undefined;
  const answer = await answerOf(store, incoming, name, key).catch((error: unknown) => {
    if (incoming.isForFramework(error)) throw error;
    return answerTo(store, error);
  });
  // A cached 404 or "running" would outlive the truth.
  answer.marks.push(["cache-control", "no-store"]);
  return outgoing(answer);
}

async function answerOf(
  store: Store,
  incoming: Incoming,
  name: string,
  key: string,
): Promise<Answer> {
  const { database, sql, rules, bounds } = store;
  const [tenant, asked] = [await incoming.tenant(), new URLSearchParams(incoming.query)];
  const cause = asked.get("cause") ?? "explicit";
  if (cause !== "explicit" && cause !== "deadline") {
    throw new LedgerError("invalid", "cause must be explicit or deadline");
  }
  const body = name === "status_of_request" && (await incoming.body(bounds.max_compared_bytes));
  const intent = body && intentOf(incoming, asked.get("query") ?? "", body);
  const id = await find(store, tenant, decoded(key), asked.get("operation"));
  const act = name === "cancel" && cause === "deadline" ? "stop_waiting" : name;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const [row] = await database.query(sql.served.read, id);
    if (!row || row[REVISION] === null) throw failure("not_found");
    // A lookup would call an order a success while `respond` calls it declined.
    if (holdsValue(rules.route("result", row, false)[1])) {
      throw new LedgerError("not_found", "its answer can change, so send it again under its key");
    }
    const [changed, answer] = rules.route(act, row, intent);
    if (!changed || (await database.query(sql.served.replace, [...id, ...changed])).length > 0) {
      return answer;
    }
  }
  throw failure("duplicate_running");
}

async function find(store: Store, tenant: string, key: string, named: string | null): Promise<Id> {
  const id = identify({ tenant, key, operation: named ?? "any" });
  if (named !== null) return id;
  const [only, another] = await store.database.query(store.sql.served.operations_of_key, [
    tenant,
    key,
  ]);
  if (!only || another) throw failure(only ? "ambiguous" : "not_found");
  return [tenant, key, only[0] as string];
}

function decoded(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch (cause) {
    throw new LedgerError("invalid", "the key in the path has a malformed escape", { cause });
  }
}
