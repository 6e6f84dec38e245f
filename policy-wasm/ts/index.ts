export type * from "./api.js";
export { createClient } from "./client.js";
export { IndeterminateError, outcomeOf, ResultLostError } from "./errors.js";
export type {
  Abandoned,
  Api,
  AttemptKind,
  Destination,
  Finding,
  Metrics,
  Policy,
  PolicyDocument,
  Reason,
  ReplyRule,
  ResumeToken,
  RetryAdvice,
  Signal,
  Span,
  Suppression,
  TerminalClass,
  Trace,
  Verdict,
} from "./generated.js";
export { type StatusRouteOptions, statusRoutes } from "./http/status-routes.js";
