// A worker for an operation that kills its process when the payload says so.

import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { connect } from "./connect.js";

const ledger = await openLedger(connect(process.argv[2]), { onError() {} });
ledger.define("resize", createClient({ destination: "idempotent" }), {
  async run(isDeadly) {
    await sleep(isDeadly ? 20 : 200);
    if (isDeadly) process.kill(process.pid, "SIGKILL");
  },
});
await ledger.settleDue();
process.exit(0);
