import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import pg from "pg";

globalThis.opening ??= openLedger(new pg.Pool({ connectionString: process.env.DATABASE_URL }));
export const ledger = await globalThis.opening;

const payments = createClient({ destination: "idempotency_key", key_retention: "24h" });
export const charge = ledger.define("charge", payments, {
  request: (cents) => new Request(process.env.PROVIDER, { method: "POST", body: `${cents} cents` }),
});
