// The `tx` that a user's code gets on Postgres: a pool's client, for one transaction only.

import { Loan } from "./loan.js";
import { endedError, Nesting, type NestingRules } from "./nesting.js";
import type { Connection } from "./pool.js";

type Callback = (error: unknown, result?: unknown) => void;

/** pg's query config, or an object such as a cursor that submits itself. */
interface Query {
  text?: unknown;
  callback?: Callback;
  submit?: unknown;
  handleError?(error: unknown, connection: unknown): void;
}

interface Client {
  connection?: unknown;
  query(query: unknown, values?: unknown, callback?: Callback): unknown;
}

export class PostgresTx {
  readonly tx: object;
  readonly #client: Client;
  readonly #nesting: Nesting;
  readonly #loan: Loan;
  #unanswered = 0;

  /** `watch` is given each statement that the user's code runs, and can fail it. */
  constructor(
    connection: Connection,
    rules: NestingRules,
    private readonly watch: (running: unknown) => unknown = (running: unknown) => running,
  ) {
    this.#client = connection as Client;
    this.#nesting = new Nesting(rules, "postgres");
    // An ORM that is given a client may release or end it, out of habit.
    const own = {
      query: this.#query.bind(this),
      release(): void {},
      async end(): Promise<void> {},
    };
    // A proxy, because ORMs check the client's class and keep their own fields on it.
    this.tx = new Proxy(connection, {
      get: (target: object, name: string | symbol): unknown =>
        Reflect.get(Object.hasOwn(own, name) ? own : target, name),
    });
    this.#loan = new Loan(this.tx);
  }

  /** Stops `tx` from working. Gives the reason why the transaction must not commit, if there is one. */
  end(): string | undefined {
    this.#loan.end();
    return this.#nesting.refusal;
  }

  #query(given: string | Query, values?: unknown, last?: Callback): unknown {
    const query: Query = typeof given === "string" ? { text: given } : given;
    const isShort = typeof values === "function";
    const callback = last ?? (isShort ? (values as Callback) : query.callback);
    if (typeof query.submit === "function") return this.#submit(query, values, callback);
    const running = this.#run(query, given, isShort ? undefined : values);
    if (!callback) return running;
    // Outside the promise, so that what the callback throws is an uncaught exception, as in pg.
    running.then(
      (result: unknown) => queueMicrotask(() => callback(null, result)),
      (error: unknown) => queueMicrotask(() => callback(error)),
    );
    return undefined;
  }

  async #run(query: Query, given: string | Query, values: unknown): Promise<unknown> {
    const text = this.#rewrite(query);
    // Rewritten text may be several statements, which cannot be prepared.
    const rewritten = text !== undefined && { text, name: undefined, queryMode: undefined };
    // A copy would lose a config's getters, as those of an SQL template tag.
    const sent =
      rewritten || query.callback ? { ...query, ...rewritten, callback: undefined } : given;
    this.#unanswered++;
    try {
      return await this.watch(this.#client.query(sent, values));
    } catch (error) {
      if (text !== undefined) this.#nesting.abandon();
      throw error;
    } finally {
      this.#unanswered--;
    }
  }

  #submit(query: Query, values: unknown, callback: Callback | undefined): Query {
    try {
      query.text = this.#rewrite(query) ?? query.text;
      this.#client.query(query, values, callback);
    } catch (error) {
      if (callback) query.callback = callback;
      queueMicrotask(() => query.handleError?.(error, this.#client.connection));
    }
    return query;
  }

  #rewrite({ text }: Query): string | undefined {
    if (this.#loan.hasEnded) throw endedError();
    return this.#nesting.rewrite(typeof text === "string" ? text : "", this.#unanswered > 0);
  }
}
