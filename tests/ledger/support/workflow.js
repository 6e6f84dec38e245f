// Sends an email in a step of a DBOS workflow. The first run dies as soon as it has been sent.

import { appendFileSync } from "node:fs";
import { openLedger } from "indoubt/ledger";
import { DBOS } from "../../tools/dbos.js";
import { connect } from "./connect.js";
import { defineEmail, linesIn } from "./email.js";

const { url, file, isDurable } = JSON.parse(process.argv[2]);
const isFirstRun = linesIn(file).length === 0;
const reach = (step) => isFirstRun && step === "sent" && process.kill(process.pid, "SIGKILL");
const email = defineEmail(await openLedger(connect(url)), { destination: "lookup" }, reach);

async function send() {
  if (isDurable) return (await email.call(file, { key: DBOS.workflowID })).kind;
  appendFileSync(file, "email\n");
  return reach("sent") || "succeeded";
}

const workflow = DBOS.registerWorkflow(() => DBOS.runStep(send, { name: "send" }), {
  name: "mail",
});
DBOS.setConfig({ name: "shop", systemDatabaseUrl: url, logLevel: "error", runAdminServer: false });
await DBOS.launch();
if (isFirstRun) await DBOS.startWorkflow(workflow, { workflowID: "order-7" })();
// On the second run, DBOS recovers the workflow by itself.
console.log(await DBOS.retrieveWorkflow("order-7").getResult());
process.exit();
