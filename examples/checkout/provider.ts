// A stand-in for Stripe's charges, which deduplicates by key, and for a mail API, which does not.
// A charge to the card `debit` is pending, and a webhook later says that it succeeded.

import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import Stripe from "stripe";

type Answer = [status: number, body: object];

const DECLINED: Answer = [402, { error: { type: "card_error", code: "card_declined" } }];

export const WEBHOOK_SECRET = "whsec_1";

/** `onCharged` runs once the money has moved, and before the answer is sent. */
export function createProvider(onCharged: () => Promise<void>, shopUrl: () => string): Server {
  const answers = new Map<unknown, Answer>();

  /** Sends the webhook every 3 seconds, until it gets a 200. */
  async function succeedLater(id: string): Promise<void> {
    const data = { object: { id, status: "succeeded" } };
    const body = JSON.stringify({ id: `evt_${id}`, type: "charge.succeeded", data });
    for (let isTaken = false; !isTaken; ) {
      await sleep(3000);
      console.log(`stripe: sending a webhook, since ${id} has succeeded`);
      const signed = { payload: body, secret: WEBHOOK_SECRET };
      const headers = { "stripe-signature": Stripe.webhooks.generateTestHeaderString(signed) };
      const sending = fetch(`${shopUrl()}/webhooks/stripe`, { method: "POST", headers, body });
      isTaken = await sending.then(
        ({ ok }: Response) => ok,
        () => false,
      );
    }
  }

  async function charge(key: unknown, form: URLSearchParams): Promise<Answer> {
    const id = `ch_${randomUUID()}`;
    const card = form.get("source");
    const status = card === "debit" ? "pending" : "succeeded";
    const answer: Answer = card === "declined" ? DECLINED : [200, { id, status }];
    answers.set(key, answer);
    const verb = card === "declined" ? "declined" : card === "debit" ? "accepted" : "charged";
    console.log(`stripe: ${verb} ${form.get("amount")} cents`);
    if (verb === "accepted") succeedLater(id);
    if (verb === "charged") await onCharged();
    return answer;
  }

  return createServer(async (request: IncomingMessage, response: ServerResponse) => {
    const [body, key] = [await text(request), request.headers["idempotency-key"]];
    if (request.url === "/emails") {
      console.log(`mail: sent a receipt to ${body}`);
      response.end();
      return;
    }
    const known = answers.get(key);
    if (known) console.log("stripe: this key has been seen, so its first answer is replayed");
    const [status, json] = known ?? (await charge(key, new URLSearchParams(body)));
    response.writeHead(status, {
      "content-type": "application/json",
      "idempotent-replayed": String(!!known),
    });
    response.end(JSON.stringify(json));
  });
}
