// Gives a ledger values that are far over its limits, and prints what became of each.

import { createClient } from "indoubt";
import { openLedger } from "indoubt/ledger";
import { connect } from "./connect.js";

const MIB = 1024 * 1024;
const ledger = await openLedger(connect(process.argv[2]), { onError() {} });
const nuls = new Uint8Array(15 * MIB);
const client = createClient({ deadline: "60s" }, { fetch: async () => new Response(nuls) });
const request = () => new Request("http://bank/", { method: "POST" });
const post = ledger.define("post", client, { request });
const print = ({ kind, result, code }) => console.log(code ?? `${kind} ${result}`);

const huge = [() => "\0".repeat(150 * MIB), () => Buffer.alloc(40 * MIB), () => Array(1e8)];
for (const [at, make] of huge.entries()) {
  await post.call({ file: make() }, { key: "k" }).then(print, print);
  await ledger.define(`run ${at}`, client, { run: make }).call(1, { key: "k" }).then(print);
}
await Promise.all(
  Array.from({ length: 16 }, (_, at) => post.call(1, { key: `${at}` }).then(print)),
);
