// The shop's own table, and its database.

import Database from "better-sqlite3";
import { drizzle } from "drizzle-orm/better-sqlite3";
import { sqliteTable, text } from "drizzle-orm/sqlite-core";

export const orders = sqliteTable("orders", {
  id: text().primaryKey(),
  status: text().notNull(),
});

export const sqlite = new Database(process.env.DATABASE);
sqlite.exec(`PRAGMA journal_mode = WAL;
  CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, status TEXT NOT NULL)`);

export const db = drizzle(sqlite);

export type Tx = Parameters<Parameters<typeof db.transaction>[0]>[0];
