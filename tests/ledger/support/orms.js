// Each ORM behind one interface, which uses only what that ORM's own manual shows.

import {
  DataSource,
  drizzle,
  drizzleOnSqlite,
  drizzleSql,
  Kysely,
  knex,
  kyselySql,
  PostgresDialect,
  PrismaPg,
} from "../../tools/orms.js";
import { PrismaClient } from "../../tools/prisma.js";

/** For an ORM that has no nested transactions of its own. */
const savepoint = (raw) => async (tx, work) => {
  await raw(tx, "SAVEPOINT nested");
  try {
    await work(tx);
  } catch (error) {
    await raw(tx, "ROLLBACK TO SAVEPOINT nested");
    throw error;
  }
};
const rawKysely = (tx, sql) => kyselySql.raw(sql).execute(tx);
const nested = (tx, work) => tx.transaction(work);

export const ORMS = {
  drizzle({ database }) {
    const db = drizzle(database);
    return {
      ...{ db, nested, transaction: (work) => db.transaction(work) },
      write: (tx, n = 1) => tx.execute(drizzleSql`INSERT INTO effects VALUES (${n})`),
      raw: (tx, sql) => tx.execute(drizzleSql.raw(sql)),
    };
  },
  prisma({ url }) {
    const db = new PrismaClient({ adapter: new PrismaPg({ connectionString: url }) });
    const patient = { maxWait: 30_000, timeout: 30_000 };
    return {
      ...{ db, close: () => db.$disconnect() },
      transaction: (work) => db.$transaction(work, patient),
      nested: (tx, work) => tx.$transaction(work),
      write: (tx, n = 1) => tx.effects.create({ data: { n } }),
      raw: (tx, sql) => tx.$executeRawUnsafe(sql),
    };
  },
  kysely({ database }) {
    const db = new Kysely({ dialect: new PostgresDialect({ pool: database }) });
    return {
      ...{ db, raw: rawKysely, nested: savepoint(rawKysely) },
      transaction: (work) => db.transaction().execute(work),
      write: (tx, n = 1) => tx.insertInto("effects").values({ n }).execute(),
    };
  },
  knex({ url }) {
    const db = knex({ client: "pg", connection: url, log: { warn() {} } });
    return {
      ...{ db, nested, close: () => db.destroy(), transaction: (work) => db.transaction(work) },
      write: (tx, n = 1) => tx("effects").insert({ n }),
      raw: (tx, sql) => tx.raw(sql),
    };
  },
  async typeorm({ url }) {
    const db = await new DataSource({ type: "postgres", url }).initialize();
    return {
      ...{ db, nested, close: () => db.destroy(), transaction: (work) => db.transaction(work) },
      write: (tx, n = 1) =>
        tx.createQueryBuilder().insert().into("effects", ["n"]).values({ n }).execute(),
      raw: (tx, sql) => tx.query(sql),
    };
  },
  "drizzle on SQLite"({ database }) {
    const db = drizzleOnSqlite(database);
    return {
      ...{ db, nested, transaction: (work) => db.transaction(work) },
      write: (tx, n = 1) => tx.run(drizzleSql`INSERT INTO effects VALUES (${n})`),
      raw: (tx, sql) => tx.run(drizzleSql.raw(sql)),
    };
  },
};
