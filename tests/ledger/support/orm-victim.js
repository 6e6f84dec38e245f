// Writes through an ORM's `tx` in a handler or a hook, and kills itself before the commit.

import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { chain, connect } from "./connect.js";
import { ORMS } from "./orms.js";

const [name, url, where] = process.argv.slice(2);
const database = connect(url);
const { transaction, write } = await ORMS[name]({ url, database });
const ledger = await openLedger(database, { transaction });
const work = (_, { tx }) => chain(write(tx), () => process.kill(process.pid, "SIGKILL"));

if (where === "hook") {
  await ledger.define("note", createClient(), { run() {}, onSettled: work }).call(1, { key: "k" });
} else {
  const request = new Request("http://shop/", {
    method: "POST",
    headers: { "idempotency-key": "k" },
  });
  await ledger.endpoint(work, { tenant: "acme" })(request);
}
