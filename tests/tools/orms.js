export { PrismaPg } from "@prisma/adapter-pg";
export { sql as drizzleSql } from "drizzle-orm";
export { drizzle as drizzleOnSqlite } from "drizzle-orm/better-sqlite3";
export { drizzle } from "drizzle-orm/node-postgres";
export { default as knex } from "knex";
export { Kysely, PostgresDialect, sql as kyselySql } from "kysely";
export { DataSource } from "typeorm";
