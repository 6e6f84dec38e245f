import { createClient, type Outcome, type ResumeToken } from "indoubt";
import { Evidence, lint, type RetryAdvice } from "indoubt/engine";

const client = createClient({ deadline: 500, retry_budget: { ratio: "10%" } });
const outcome: Outcome<number> = await client.run(() => 7);
export const token: ResumeToken | null = outcome.kind === "indeterminate" ? outcome.resume : null;
export const adapter: typeof fetch = client.asFetch();
export const advice: RetryAdvice = new Evidence("opaque").assess().retry_advice;

// @ts-expect-error only an indeterminate outcome has a token
outcome.resume;
// @ts-expect-error a misspelt setting
lint({ dedline: "1s" });
// @ts-expect-error an unknown destination
createClient({ destination: "keyed" });
// @ts-expect-error an unknown finding
createClient({}, { reconcile: () => ({ effect: "gone" }) });
createClient({ hedge: false, breaker: true });
