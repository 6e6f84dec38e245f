// A stand-in for Stripe's charges, which deduplicates by key, and for a mail API, which does not.

import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";

type Answer = [status: number, body: object];

const DECLINED: Answer = [402, { error: { type: "card_error", code: "card_declined" } }];

/** `onCharged` runs once the money has moved, and before the answer is sent. */
export function createProvider(onCharged: () => Promise<void>): Server {
  const answers = new Map<unknown, Answer>();

  async function charge(key: unknown, form: URLSearchParams): Promise<Answer> {
    const isDeclined = form.get("source") === "declined";
    const answer: Answer = isDeclined
      ? DECLINED
      : [200, { id: `ch_${answers.size + 1}`, status: "succeeded" }];
    answers.set(key, answer);
    console.log(`stripe: ${isDeclined ? "declined" : "charged"} ${form.get("amount")} cents`);
    if (!isDeclined) await onCharged();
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
