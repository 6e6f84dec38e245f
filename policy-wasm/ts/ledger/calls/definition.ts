// Defining an operation: how to send it, how to look for it, and what to do when it ends.

import type { Client } from "../../api.js";
import { laneOf } from "../../lane.js";
import { refuseAsync } from "../database/database.js";
import { check, shortName } from "../options.js";
import type { AnyDefinition, Defined, Store } from "../store.js";

export function define(store: Store, name: string, client: Client, given: AnyDefinition): Defined {
  const lane = laneOf(client);
  const code = { ...given };
  if (!("run" in code || "request" in code)) {
    throw new TypeError("definition: expected a request function or a run function");
  }
  check("request" in code ? "request" : "run", code);
  refuseAsync(store.database, "onSettled", code.onSettled);
  const trace = JSON.stringify(lane.machine.emptyTrace());
  const { limits = {}, reconcile, onSettled, reference } = code;
  const deadlineMs = store.rules.define(
    shortName("name", name),
    trace,
    limits,
    !!reconcile,
    !!onSettled,
    reference,
  );
  const defined = { name, lane, code, deadlineMs };
  store.defined.set(name, defined);
  return defined;
}
