import { notFound } from "next/navigation";
import { charge, ledger } from "../../lib/shop.js";

async function placeOrder(_, { tx, key, json }) {
  await tx.query("INSERT INTO effects VALUES (1)");
  await charge.enqueue(json().cents ?? notFound(), { key, tx });
  return key;
}

async function respond(key) {
  const { kind } = await charge.outcome({ key, wait: "20s" });
  return Response.json({ kind }, { status: kind === "succeeded" ? 201 : 202 });
}

export const POST = ledger.endpoint(placeOrder, { tenant: "shop", respond });
