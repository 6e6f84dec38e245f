// The HTTP writes that one attempt really makes. An SDK, an agent or a custom `fetch` can retry by
// itself, and then reports only its last copy's ending. Node shows every request that it starts.

import { Content } from "./content.js";
import { ANY_WRITE, type Asked, type Machine, type Observation, signalOf } from "./machine.js";
import { builtIn, isBrowser, isNode } from "./runtime.js";
import { proves_no_effect, Unseen } from "./wasm/client.js";

interface Write {
  method: string;
  path: string;
  status?: number;
}

interface Storage {
  /** Only where it is built on async hooks, as before Node 24. */
  enabled?: boolean;
  run<Given, Result>(outgoing: Outgoing, work: (given: Given) => Result, given: Given): Result;
  enterWith(outgoing: Outgoing): void;
  getStore(): Outgoing | undefined;
}

interface Hooks {
  AsyncLocalStorage: new () => Storage;
  AsyncResource: new (type: string) => { runInAsyncScope<Result>(work: () => Result): Result };
}

/** A property costs the garbage collector far less than a `WeakMap` would. */
const NOTED: unique symbol = Symbol();

interface Message {
  request: Write & { [NOTED]?: Write | undefined };
  response: { statusCode: number };
}

const READS: string[] = ["GET", "HEAD", "OPTIONS"];

/** `null` outside Node. */
let storage: Storage | null | undefined;
let hooks: Hooks | undefined;

export class Outgoing {
  #writes: Write[] | undefined;
  /** The last request, if that was a write. */
  #latest: Write | undefined;
  #outer: Outgoing | undefined;

  /** Runs `work`, and notes each write that it starts. */
  watch<Given, Result>(work: (given: Given) => Result, given: Given): Result {
    if (storage === undefined) storage = subscribe();
    if (!storage || !hooks) return work(given);
    const current = storage;
    this.#outer = current.getStore();
    if (current.enabled) return current.run(this, work, given);
    // Here `run` would copy the whole context a second time, in order to restore it.
    return new hooks.AsyncResource("indoubt").runInAsyncScope((): Result => {
      current.enterWith(this);
      return work(given);
    });
  }

  /** A read is given as `undefined`. */
  add(write: Write | undefined): void {
    // A first `push` would make room for 17.
    if (write && this.#writes) this.#writes.push(write);
    else if (write) this.#writes = [write];
    this.#latest = write;
    this.#outer?.add(write);
  }

  /** The request that the work's result is taken to answer. With none in sight, it is any write. */
  get asked(): Asked {
    const last = this.#writes?.at(-1);
    return last ? askedBy(last) : ANY_WRITE;
  }

  /** `sender` says who made the requests, for a runtime that does not show them. */
  qualify(machine: Machine, seen: Observation, sender: "client" | "work"): Observation {
    if (signalOf(seen) === "success") return seen;
    if (isBrowser()) return machine.qualify(seen, Unseen.InABrowser);
    if (!storage && sender === "work") return machine.qualify(seen, Unseen.InsideAnSdk);
    const earlier = (this.#writes ?? []).filter(
      (it: Write) => it !== this.#latest && !hadNoEffect(machine, it),
    );
    return earlier.length === 0 ? seen : machine.qualify(seen, earlier.length + 1);
  }
}

function askedBy({ method, path }: Write): Asked {
  return { method, path: path.replace(/\?.*/, ""), flags: 0 };
}

function hadNoEffect(machine: Machine, write: Write): boolean {
  const { status } = write;
  const reply = status && machine.observeReply(askedBy(write), status, new Content({}), 0);
  return !!reply && proves_no_effect(...reply);
}

function subscribe(): Storage | null {
  hooks = builtIn<Hooks>("async_hooks");
  const channels = builtIn<{ subscribe(name: string, listener: (message: Message) => void): void }>(
    "diagnostics_channel",
  );
  if (!isNode() || !hooks || !channels) return null;
  const current = new hooks.AsyncLocalStorage();
  const onRequest = ({ request }: Message): void => {
    const outgoing = current.getStore();
    const { method, path } = request;
    if (!outgoing || method === "CONNECT") return;
    const write = READS.includes(method) ? undefined : { method, path };
    request[NOTED] = write;
    outgoing.add(write);
  };
  const onResponse = ({ request, response }: Message): void => {
    const write = request[NOTED];
    if (write) write.status = response.statusCode;
  };
  channels.subscribe("undici:request:create", onRequest);
  channels.subscribe("undici:request:headers", onResponse);
  channels.subscribe("http.client.request.start", onRequest);
  channels.subscribe("http.client.response.finish", onResponse);
  return current;
}
