// The transactions of the ORMs that the ledger knows. Each is told by its shape, so that this package
// depends on none of them.

/** Runs one statement with `$1`-style values, and gives its rows as objects. */
export type RunStatement = (sql: string, values: unknown[]) => PromiseLike<unknown[]>;

/** It throws if the statement must not run. */
export type Gate = (sql: string) => void;

export interface Adapter {
  run: RunStatement;
  /** The same transaction, with each of its statements shown to `gate` first. */
  gated(gate: Gate): object;
}

interface Drizzle {
  session: { prepareQuery(query: { sql: string }, ...rest: unknown[]): unknown; client?: unknown };
  execute(query: object): PromiseLike<{ rows?: unknown[] } & unknown[]>;
}

interface Prisma {
  $queryRawUnsafe(sql: string, ...values: unknown[]): PromiseLike<unknown[]>;
}

interface Kysely {
  withoutPlugins(): Kysely;
  withPlugin(plugin: object): Kysely;
  executeQuery(query: object): Promise<{ rows: unknown[] }>;
}

interface Knex {
  raw(sql: string): { options(forPg: object): PromiseLike<{ rows: unknown[] }> };
}

interface TypeOrm {
  query(sql: string, values?: unknown[], ...rest: unknown[]): Promise<unknown[]>;
  queryRunner: Pick<TypeOrm, "query">;
  connection: { createEntityManager(runner: object): object };
}

export function adapterOf(tx: unknown): Adapter | undefined {
  const it = Object(tx);
  // Prisma comes first, since its client has a field for each of the user's models.
  if (it.$queryRawUnsafe) return prisma(it);
  if (it.session?.prepareQuery && it.execute) return drizzle(it);
  if (it.executeQuery && it.withPlugin) return kysely(it);
  if (it.raw && it.client?.driverName) return knex(it);
  if ((it.manager ?? it)["@instanceof"]) return typeOrm(it.manager ?? it);
  return undefined;
}

function drizzle(tx: Drizzle): Adapter {
  return {
    async run(sql: string, params: unknown[]): Promise<unknown[]> {
      const answer = await tx.execute({ getSQL: () => ({ toQuery: () => ({ sql, params }) }) });
      return answer.rows ?? answer;
    },
    gated(gate: Gate): object {
      function prepareQuery(query: { sql: string }, ...rest: unknown[]): unknown {
        gate(query.sql);
        return tx.session.prepareQuery(query, ...rest);
      }
      return overriding(tx, { session: overriding(tx.session, { prepareQuery }) });
    },
  };
}

/** Prisma and Knex refuse a statement once their transaction is over, so only raw SQL is gated. */
function prisma(tx: Prisma): Adapter {
  return {
    run: (sql: string, values: unknown[]) => tx.$queryRawUnsafe(sql, ...values),
    gated: (gate: Gate) => gatingMethods(tx, /^\$(query|execute)Raw/, gate),
  };
}

function knex(tx: Knex): Adapter {
  return {
    run: async (sql: string, values: unknown[]) => (await tx.raw(sql).options({ values })).rows,
    gated: (gate: Gate) => gatingMethods(tx, /^raw$/, gate),
  };
}

function kysely(tx: Kysely): Adapter {
  return {
    async run(sql: string, parameters: unknown[]): Promise<unknown[]> {
      const query = { kind: "RawNode", sqlFragments: [sql], parameters: [] };
      return (await tx.withoutPlugins().executeQuery({ sql, parameters, query, queryId: {} })).rows;
    },
    gated: (gate: Gate) =>
      tx.withPlugin({
        transformQuery({ node }: { node: { sqlFragments?: string[] } }): object {
          gate(node.sqlFragments?.join(" ") ?? "");
          return node;
        },
        transformResult: async ({ result }: { result: unknown }) => result,
      }),
  };
}

function typeOrm(manager: TypeOrm): Adapter {
  return {
    run: (sql: string, values: unknown[]) => manager.query(sql, values),
    gated(gate: Gate): object {
      const runner = manager.queryRunner;
      async function query(...given: Parameters<TypeOrm["query"]>): Promise<unknown[]> {
        gate(given[0]);
        return runner.query(...given);
      }
      return manager.connection.createEntityManager(overriding(runner, { query }));
    },
  };
}

/** The database under a Drizzle transaction on SQLite. */
export function sqliteUnder(tx: unknown): unknown {
  return Object(tx).session?.client ?? tx;
}

/** That transaction, with its statements run on `client` instead. */
export function onSqlite(tx: unknown, client: object): object {
  return overriding(tx as object, { session: overriding((tx as Drizzle).session, { client }) });
}

/** The driver's own error. An ORM's message can hold the statement's values, and so a payload. */
export function driverErrorIn(error: unknown): unknown {
  const { meta, driverError, cause = error } = Object(error);
  const { originalCode: code, originalMessage } = Object(meta?.driverAdapterError?.cause);
  return code ? Object.assign(new Error(originalMessage), { code }) : (driverError ?? cause);
}

function overriding(original: object, members: object): object {
  return Object.assign(Object.create(original), members);
}

/** Each such method takes its SQL first: as text, as a template, or as an object that has `sql`. */
function gatingMethods(tx: object, names: RegExp, gate: Gate): object {
  return new Proxy(tx, {
    get(target: object, name: string | symbol): unknown {
      const member = Reflect.get(target, name);
      if (typeof name !== "string" || !names.test(name)) return member;
      return (...given: unknown[]): unknown => {
        gate(String(Object(given[0]).sql ?? given[0]));
        return member.apply(target, given);
      };
    },
  });
}
