// Each ORM's `tx` has its own type, with no cast. `Same` does not hold for `any`.

import type { Prisma, PrismaClient } from "@prisma/client";
import type Database from "better-sqlite3";
import type { BetterSQLite3Database } from "drizzle-orm/better-sqlite3";
import { type Durable, type Ledger, openLedger } from "indoubt/ledger";
import type { Knex } from "knex";
import type { Kysely, Transaction } from "kysely";
import type pg from "pg";
import type { DataSource, EntityManager } from "typeorm";

type Tables = { effects: { n: number } };
type Same<Tx, Wanted> = 0 extends 1 & Tx ? false : [Tx] extends [Wanted] ? true : false;

declare const [pool, sqlite, charge]: [pg.Pool, Database.Database, Durable<number, unknown>];
declare const [prisma, kysely, knex]: [PrismaClient, Kysely<Tables>, Knex];
declare const [typeOrm, drizzle]: [DataSource, BetterSQLite3Database];
declare function has<Wanted>(): <Tx>(ledger: Ledger<Tx>, holds: Same<Tx, Wanted>) => void;

has<pg.PoolClient>()(await openLedger(pool), true);
has<Pick<Prisma.TransactionClient, "effects">>()(
  await openLedger(pool, { transaction: (work) => prisma.$transaction(work, { timeout: 30_000 }) }),
  true,
);
has<Transaction<Tables>>()(
  await openLedger(pool, { transaction: (work) => kysely.transaction().execute(work) }),
  true,
);
has<Knex.Transaction>()(
  await openLedger(pool, { transaction: (work) => knex.transaction(work) }),
  true,
);
has<EntityManager>()(
  await openLedger(pool, { transaction: (work) => typeOrm.transaction(work) }),
  true,
);
has<Pick<BetterSQLite3Database, "run">>()(
  await openLedger(sqlite, { transaction: (work) => drizzle.transaction(work) }),
  true,
);

drizzle.transaction((tx) => charge.enqueue(1, { key: "k", tx }) satisfies boolean);
await prisma.$transaction((tx) => charge.enqueue(1, { key: "k", tx }) satisfies Promise<boolean>);
await knex.transaction((tx) => charge.enqueue(1, { key: "k", tx }) satisfies Promise<boolean>);
