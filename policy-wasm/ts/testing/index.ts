// For your own tests: a destination that follows a script, ready-made outcomes, a clock and a reset.

export * from "./ledger.js";
export * from "./outcomes.js";
export * from "./reset.js";
export * from "./scripted-fetch.js";
