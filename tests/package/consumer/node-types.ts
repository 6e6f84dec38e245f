import * as otel from "@opentelemetry/api";
import { createClient } from "indoubt";
import { openTelemetry } from "indoubt/otel";
import { transaction } from "indoubt/pg";
import { scriptedFetch } from "indoubt/testing";
import pg from "pg";

const client = createClient({}, { telemetry: openTelemetry(otel), fetch: scriptedFetch(["ok"]) });
const outcome = await transaction(
  client,
  new pg.Pool(),
  async (tx) => (await tx.query("")).command,
);
export const command: string | undefined = outcome.kind === "succeeded" ? outcome.result : "";
