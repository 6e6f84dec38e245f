// Makes one durable call, and freezes inside its hook.

import { writeSync } from "node:fs";
import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { connect } from "./connect.js";

const ledger = await openLedger(connect(process.argv[2]), { lease: "2s" });
const charge = ledger.define("charge", createClient(), {
  run() {},
  onSettled() {
    writeSync(1, "in the hook\n");
    // Not SIGSTOP, because the starved soak sends SIGCONT to every process.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  },
});
await charge.call(12, { key: "k" });
