export { default as DatabaseSync } from "better-sqlite3";
