// The engine's parts, for building a driver or a tool of your own.

export type * from "../generated.js";
export * from "./classifier.js";
export * from "./evidence.js";
export * from "./policy.js";
export * from "./time.js";
