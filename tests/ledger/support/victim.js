// Makes a durable call or serves a request, and kills itself at the step that it is given.

import { basename } from "node:path";
import { openLedger } from "indoubt/ledger";
import { chain, connect, inTransaction, query } from "./connect.js";
import { defineEmail } from "./email.js";

const { url, step, file, policy } = JSON.parse(process.argv[2]);
const reach = (reached) => reached === step && process.kill(process.pid, "SIGKILL");
const database = connect(url);
const ledger = await openLedger(database);
const [email, key] = [defineEmail(ledger, policy, reach), basename(file)];

if (step.startsWith("handler")) {
  const handler = (_, { tx }) =>
    chain(
      email.enqueue(file, { key, tx }),
      () => query(tx, "INSERT INTO orders VALUES ($1)", key),
      () => reach("handler wrote") || { body: "first" },
    );
  const request = new Request("http://shop/", {
    method: "POST",
    headers: { "idempotency-key": key },
  });
  await ledger.endpoint(handler, { tenant: "acme" })(request);
} else if (step.startsWith("enqueu")) {
  await inTransaction(database, (tx) =>
    chain(email.enqueue(file, { key, tx }), () => reach("enqueuing")),
  );
} else {
  await email.call(file, { key });
}
reach(step);
