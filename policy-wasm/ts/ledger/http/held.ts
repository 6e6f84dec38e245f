// An endpoint in a framework whose handlers send their own responses, as Express and Fastify do.

import { isResponse } from "../../outcome.js";
import { awaitEach, type Steps, step } from "../database/database.js";
import type { Store } from "../store.js";
import type { Served } from "./api.js";
import { guard, type Handled, type MayRespond, type Outgoing } from "./guard.js";
import type { Incoming } from "./incoming.js";
import { responded, storedValue } from "./respond.js";

/** Keeps what the user's code sends away from the socket. */
export interface Held {
  readonly hasSent: boolean;
  hold(): void;
  /** Leaves the response as it was before that code ran. */
  letGo(): unknown;
  /** What that code sent, or else returned. */
  answerOf(returned: unknown, abandon: () => void): Steps<Handled>;
}

export async function serveHeld<Asked extends unknown[]>(
  store: Store,
  held: Held,
  incoming: Incoming,
  { keyHeader, respond }: MayRespond<Asked>,
  handler: (...asked: [...Asked, Served<unknown>]) => unknown,
  asked: Asked,
): Promise<Outgoing> {
  function* run(served: Served<unknown>, abandon: () => void): Steps<Handled> {
    held.hold();
    const returned = yield* step(handler(...asked, served));
    const isValue = respond && !held.hasSent && !isResponse(returned);
    return isValue ? storedValue(store, returned) : yield* held.answerOf(returned, abandon);
  }
  const letGo = (): unknown => held.letGo();
  const answer = await guard(store, incoming, keyHeader, run).finally(letGo);
  if (!respond) return answer;
  return responded(store, answer, async (value: unknown) => {
    held.hold();
    return awaitEach(held.answerOf(await respond(value, ...asked), () => {}));
  }).finally(letGo);
}
