import { createClient } from "indoubt";

const api = createClient({ deadline: "5s", destination: "idempotency_key", key_retention: "24h" });
const outcome = await api.fetch("https://api.example/exports", { method: "POST", key: "42" });
console.log(outcome.kind, outcome.retry_advice); // succeeded, failed or indeterminate
