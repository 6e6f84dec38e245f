// A worker for the unreliable bank, on a pool of 3. At SIGUSR2 it prints the memory that it holds.

import { openLedger } from "indoubt/ledger";
import { connect } from "./connect.js";
import { defineCharges, defineProbe, SETTINGS } from "./unreliable-bank.js";

const [url, bankUrl, name] = process.argv.slice(2);
process.on("SIGUSR2", () => {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  console.log(`holds ${heapUsed + external}`);
});
const database = connect(url, { max: 3 });
const ledger = await openLedger(database, { ...SETTINGS, onError() {} });
defineCharges(ledger, database, bankUrl);
defineProbe(ledger, name);
console.log("working");
await ledger.settle();
