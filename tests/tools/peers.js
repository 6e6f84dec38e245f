export * as cockatiel from "cockatiel";
export { default as ky } from "ky";
export { AbortError, default as pRetry } from "p-retry";
