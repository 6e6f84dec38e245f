import type {
  AdapterOptions,
  Attempt,
  Client,
  ClientMetrics,
  ClientOptions,
  FetchInit,
  Outcome,
  RunOptions,
} from "./api.js";
import { Call } from "./call.js";
import type { PolicyDocument, ResumeToken } from "./generated.js";
import { tell } from "./hooks.js";
import { type Adapter, IS_ATTEMPT, responseOf } from "./http/adapter.js";
import type { Send } from "./http/redirects.js";
import { type Prepared, prepare } from "./http/request.js";
import { fetchWork } from "./http/send.js";
import { LANE, Lane } from "./lane.js";
import { Machine } from "./machine.js";
import {
  ADAPTER_OPTIONS,
  CLIENT_OPTIONS,
  checkFetchInit,
  checkOptions,
  RUN_OPTIONS,
  setUp,
} from "./options.js";
import { RunWork } from "./run.js";

const NO_OPTIONS: RunOptions<unknown> = {};
const MAX_CLASS_NAME_LENGTH = 256;

/**
 * Makes a client for one dependency. Keep it: its calls share a retry budget.
 *
 * @throws {TypeError} naming the field, if the policy or an option is invalid.
 */
export function createClient<Found = never>(
  policy: PolicyDocument = {},
  options: ClientOptions<Found> = {},
): Client<Found> {
  checkOptions(options, CLIENT_OPTIONS);
  return clientOf(new Lane(Machine.of(policy), { ...options })) as Client<Found>;
}

function clientOf(lane: Lane): Client {
  const { machine, options: defaults, classes, writesInDoubt } = lane;
  const { dependency } = machine;

  const call = (send: Send, prepared: Prepared): Promise<Outcome> =>
    new Promise((resolve: (outcome: Outcome) => void) =>
      new Call(lane, prepared.setup, fetchWork(lane, prepared, send), resolve).start(),
    );

  async function callForSdk(send: Send, prepared: Prepared): Promise<Outcome> {
    if (prepared.isRead) return call(send, prepared);
    const earlier = writesInDoubt.isEmpty ? undefined : await writesInDoubt.resume(prepared);
    const outcome = await call(send, prepared);
    const token = !prepared.adapter?.accepted && prepared.setup.tokenForRepeat;
    // A repeat that was held back adds no doubt, so it does not extend the window.
    if (token)
      await writesInDoubt.remember(prepared, token, outcome.attempts ? undefined : earlier);
    return outcome;
  }

  const run = (work: (attempt: Attempt) => unknown, options: RunOptions<unknown> = NO_OPTIONS) =>
    new Promise<Outcome>((resolve: (outcome: Outcome) => void) => {
      if (typeof work !== "function") throw new TypeError("work: expected a function");
      checkOptions(options, RUN_OPTIONS);
      new Call(lane, setUp(lane, options), new RunWork(lane, work, options), resolve).start();
    });

  const client: Client = {
    async fetch(input: string | URL | Request, init?: FetchInit): Promise<Outcome> {
      if (init) checkFetchInit(init);
      const prepared = prepare(lane, input, init ?? {});
      return call(defaults.fetch ?? fetch, prepared instanceof Promise ? await prepared : prepared);
    },
    run: run as Client["run"],
    asFetch(options: AdapterOptions = {}): ReturnType<Client["asFetch"]> {
      checkOptions(options, ADAPTER_OPTIONS);
      const { fresh, onOutcome } = options;
      // Taken now, because the adapter may be about to replace the global.
      const send = defaults.fetch ?? fetch;
      return async (input: string | URL | Request, init?: RequestInit) => {
        if (IS_ATTEMPT in Object(init)) return send(input as string, init as RequestInit);
        const adapter: Adapter = { fresh };
        const outcome = await callForSdk(send, await prepare(lane, input, init ?? {}, adapter));
        tell(onOutcome, outcome);
        return responseOf(outcome, adapter);
      };
    },
    forClass(given: string): Client {
      const name = dependency.class_name(String(given).slice(0, MAX_CLASS_NAME_LENGTH));
      const client =
        classes.get(name) ??
        clientOf(new Lane(new Machine(dependency.for_class(name)), defaults, classes, name));
      classes.set(name, client);
      return client;
    },
    resumeToken(key: string): ResumeToken {
      checkOptions({ key: key ?? null }, RUN_OPTIONS);
      return dependency.token_before_sending(setUp(lane, { key }).identity.key, Date.now());
    },
    metrics(): ClientMetrics {
      machine.addTally();
      const { totals, ...gauges } = dependency.metrics();
      return { ...totals, ...gauges };
    },
  };
  return Object.defineProperty(client, LANE, { value: lane });
}
