// Defining an operation: how to send it, how to look for it, and what to do when it ends.

import type { Client } from "../../api.js";
import { LANE, type Lane } from "../../lane.js";
import { NONE } from "../../machine.js";
import { refuseAsync } from "../database/database.js";
import { check, shortName } from "../options.js";
import type { Store } from "../store.js";
import type { RequestDefinition, RunDefinition } from "./api.js";

export type AnyDefinition =
  RequestDefinition<unknown, unknown> | RunDefinition<unknown, unknown, unknown>;

export interface Defined {
  name: string;
  lane: Lane;
  code: AnyDefinition;
  deadlineMs: number;
}

export function define(store: Store, name: string, client: Client, given: AnyDefinition): Defined {
  const lane: Lane | undefined = Object(client)[LANE];
  if (!lane) throw new TypeError("client: expected one from createClient");
  const code = { ...given };
  if (!("run" in code || "request" in code)) {
    throw new TypeError("definition: expected a request function or a run function");
  }
  check("request" in code ? "request" : "run", code);
  refuseAsync(store.database, "onSettled", code.onSettled);
  // A trace is how the client's module writes out its policy.
  const terms = { flags: 0, budgetMs: NONE, token: undefined, unixMs: 0 };
  const trace = JSON.stringify(lane.machine.trace(terms, [0, 0]));
  const { limits = {}, reconcile, onSettled } = code;
  const deadlineMs = store.rules.define(
    shortName("name", name),
    trace,
    limits,
    !!reconcile,
    !!onSettled,
  );
  const defined = { name, lane, code, deadlineMs };
  store.defined.set(name, defined);
  return defined;
}
