// `policy-ledger/examples/payouts.rs`, in Node: a worker, and the route for the bank's webhooks.

import { parseArgs } from "node:util";
import { openLedger } from "indoubt/ledger";
import { serve } from "../../tools/frameworks.js";
import { connect } from "./connect.js";
import { definePayouts, SECRET, SETTINGS } from "./slow-bank.js";

const [url, bank] = parseArgs({ allowPositionals: true, strict: false }).positionals;
const ledger = await openLedger(connect(url), SETTINGS);
definePayouts(ledger, bank);
ledger.settle();

const hook = ledger.webhook(
  ({ operation, payout, status }, { tx }) =>
    ledger.report({ operation, reference: payout }, status, { tx }),
  {
    source: "bank",
    verify: ({ headers }, body) =>
      headers.get("authorization") === SECRET && JSON.parse(Buffer.from(body)),
    id: (event) => event.id,
  },
);
serve({ fetch: hook, hostname: "127.0.0.1", port: 0 }, ({ port }) =>
  console.log(`listening on http://127.0.0.1:${port}`),
);
